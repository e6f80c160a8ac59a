"""Operations on samples and band powers that need NumPy only."""
