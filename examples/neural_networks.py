"""Compare two PyTorch networks through skorch. It needs the extra `torch`."""

import numpy as np
from sklearn.datasets import load_digits
from skorch import NeuralNetClassifier
from torch import nn, optim

import nofluke


class Network(nn.Module):
    def __init__(self, hidden):
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(64, hidden), nn.ReLU(), nn.Dropout(0.1), nn.Linear(hidden, 10)
        )

    def forward(self, X):
        return self.layers(X)


def network(hidden):
    # Pass the class and not an instance, so that each fit draws its own first weights.
    return NeuralNetClassifier(
        Network,
        module__hidden=hidden,
        criterion=nn.CrossEntropyLoss,
        optimizer=optim.Adam,
        lr=0.01,
        max_epochs=8,
        iterator_train__shuffle=True,
        train_split=None,
        verbose=0,
    )


def compare_networks(**options):
    X, y = load_digits(return_X_y=True)
    models = {"narrow": network(4), "wide": network(64)}
    return nofluke.compare(models, (X / 16).astype(np.float32), y, cv="low-budget", **options)


if __name__ == "__main__":
    print(compare_networks())
