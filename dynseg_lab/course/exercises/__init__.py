"""The checks of each lesson's exercises, in a module named ``lesson_NN``."""
