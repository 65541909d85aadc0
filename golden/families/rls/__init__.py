"""RLS and clipped RLS, where ``g`` is the conjugate of the input or of its clip.

    u = Q g;   w += gain u e / (1 + g'u);   Q = (Q - u u' / (1 + g'u)) / forgetting

``'`` is the conjugate transpose. ``Q`` is the textbook ``P / forgetting``: in this form the forgetting
factor appears once. Two guards keep it bounded. Forgetting pauses while a diagonal element is at
``p_limit`` or above, and ``Q`` starts again from its first value if it shows that it is no longer
positive definite.
"""
