"""Configurators: policies for the ``Configuration`` environment."""
