"""Knowledge distillation on a GPU, with Keras on JAX. It needs no TensorFlow."""
