"""Each op once: its shape rule, its dtype rule and its NumPy kernel."""
