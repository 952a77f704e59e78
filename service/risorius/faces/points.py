"""Named subsets of the mesh's 478 landmarks. Right and left are the subject's own."""

import numpy as np

N_LANDMARKS = 478
RIGHT_EYE_CORNERS = (33, 133)  # Outer, inner; on the picture's left.
LEFT_EYE_CORNERS = (263, 362)
INNER_LIPS = (13, 14)

# The mesh's nearest points to the 68 of the iBUG scheme, in that scheme's order.
IBUG_68 = np.concatenate(
    [
        [127, 234, 93, 132, 58, 136, 150, 176, 152, 400, 379, 365, 288, 361, 323, 454, 356],  # Jaw
        [70, 63, 105, 66, 107, 336, 296, 334, 293, 300],  # Brows
        [168, 197, 5, 4, 98, 97, 2, 326, 327],  # Nose
        [33, 160, 158, 133, 153, 144, 362, 385, 387, 263, 373, 380],  # Eyes
        [61, 39, 37, 0, 267, 269, 291, 405, 314, 17, 84, 181],  # Outer lips
        [78, 82, 13, 312, 308, 317, 14, 87],  # Inner lips
    ]
)

# Nicolle's tracker gives neither the jaw nor the inner corners of the mouth.
INNER_49 = np.delete(IBUG_68, [*range(17), 60, 64])
