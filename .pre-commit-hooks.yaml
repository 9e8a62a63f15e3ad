- id: tensorcli
  name: tensorcli
  description: Find shape errors in NumPy, TensorFlow, Keras and PyTorch code, without running it.
  entry: tensorcli check --allow-incomplete --output-format concise
  language: python
  files: \.(py|ipynb|tensor)$
  require_serial: true
