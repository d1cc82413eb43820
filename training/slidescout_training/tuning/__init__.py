"""What a fine-tune adds to a run: it learns a lab's look, keeps what its start knew, and must prove no worse."""
