"""The widgets of paper 2: GP-HSMM and the flag game."""
