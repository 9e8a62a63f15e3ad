"""Hugging Face's tokenizers, configs and common text models, by their inputs and outputs. Nothing is downloaded."""

from tensorcli.dialects.torch.policy import POLICY

__all__ = ["POLICY"]
