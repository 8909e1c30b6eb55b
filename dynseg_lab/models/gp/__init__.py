"""What `GPHSMM` and `CoupledGPHSMM` share. `base.BaseGPHSMM.fit` leads through the rest."""
