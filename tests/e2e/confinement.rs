//! What the kernel keeps an agent from doing.
