"""Lifelong clip classification with SynF and SynN (Vogelstein et al., 2020), with forward and backward transfer."""
