"""Pictures of a derivation: the network, the computation graph and plots."""
