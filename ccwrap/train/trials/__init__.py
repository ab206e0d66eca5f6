"""The portfolios, labels and model that spend the trials for size inside one compile."""
