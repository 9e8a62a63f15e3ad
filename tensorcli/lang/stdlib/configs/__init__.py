"""Where a program gets its settings: config files, OmegaConf and Hydra, and parsers of the command line."""
