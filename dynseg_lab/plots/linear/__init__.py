"""The plots of paper 1: linear systems in lip video."""
