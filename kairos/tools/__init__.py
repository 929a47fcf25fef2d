"""What the model can do: a registry, then one file per family of tools."""
