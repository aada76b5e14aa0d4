"""Learning a collection's hand from its untranscribed pages: `train words --unlabelled`."""
