"""Paper 2: GP-HSMM for one agent, and Coupled GP-HSMM for two.

=========  ==================================================  ==========================================
Equations  What they say                                       Where
=========  ==================================================  ==========================================
7, 8       A Gaussian process, given the points that it saw    `gp.condition`, `motion.fit_curves`
9          Motion, channel by channel                          `motion.MotionModel.segment_scores`
10         The probability of a segment's words                `words.word_scores`
11         Each class's words                                  `words.word_probabilities`
12         The lag at which the partner is read                `coupling.normal_lags`
13 to 17   Redrawing segments, classes and lags in turn        `gibbs.GibbsSampler.sweep`
18         The forward table: its terms, and the sum           `agent.AgentModel.scores`, `semimarkov`
19         Transitions between an agent's own classes          `agent.transition_probabilities`
20         An agent's class, given the partner's               `coupling.given_partner`
=========  ==================================================  ==========================================

`rules` and `chance` read from the result which action answers which. The search for a start is not in the
paper, and lives in `search.actions`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
