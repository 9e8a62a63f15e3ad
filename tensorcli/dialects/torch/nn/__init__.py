"""`torch.nn`: modules, and the layers that are built on the dialect's ops."""
