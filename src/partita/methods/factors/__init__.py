"""PCA, MCA and FAMD."""
