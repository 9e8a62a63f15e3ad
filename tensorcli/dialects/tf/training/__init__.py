"""What 1.x programs train with: optimizers, layers, losses, cells and the contrib names."""
