"""Face detection: region proposals, landmarks, verification, suppression and alignment."""
