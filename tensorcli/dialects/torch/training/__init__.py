"""What surrounds a PyTorch model: optimizers, autograd, mixed precision, saving and distributions."""
