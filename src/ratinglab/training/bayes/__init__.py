"""The Gibbs sampler behind `bayes_mf`, in NumPy and SciPy. Start reading at `sampler`.

Users and items are treated alike. A "side" is either of them, a "row" is one user's or item's
vector with its bias as the last coordinate, and its "partners" are on the other side.
"""
