"""Paper 1: Kawashima, Tsutsumi and Matsuyama's linear dynamical systems, found by merging.

=============  ==============================================  =============================================
Equation       What it is                                      Where
=============  ==============================================  =============================================
1              xₜ = F xₜ₋₁ + noise                             `system.LinearSystem`
2              yₜ = H xₜ + noise                               `subspace.identify_subspace`
3 to 5         F = X₁X₀ᵀ(X₀X₀ᵀ + δ²I)⁻¹                        `identification.identify`, `identify_each`
6              The likelihood of an interval                   `kalman.kalman_filter`; `likelihood` for H = I
Algorithm 1    Forward merge                                   `forward.algorithm_1`
Algorithm 2    Nearest merge                                   `nearest.algorithm_2`
7 to 9         The distance between two systems                `nearest.distances`
10, 11         How many systems                                `nearest.closest_pair`, `MergeTree.candidates`
Section 4.2    The hybrid system, its EM, and running it       `hybrid`, `em`, `generation`
=============  ==============================================  =============================================

The paper's choices and ours differ only in the numbers of a `Prior` and a `Tempering`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
