//! What attributes mean, one behaviour a test.
