"""Pictures that the user asked for: clips, recordings and annotated video."""
