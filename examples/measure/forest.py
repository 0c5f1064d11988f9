"""A scikit-learn random forest that prints its accuracy as it grows."""

import argparse

from sklearn.ensemble import RandomForestClassifier

import digits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trees", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()

    train, val = digits.load()
    forest = RandomForestClassifier(warm_start=True, random_state=arguments.seed)
    for trees in range(5, arguments.trees + 1, 5):
        forest.set_params(n_estimators=trees).fit(train.pixels, train.labels)
        print(f"{trees} trees: accuracy {forest.score(val.pixels, val.labels):.4f}")


if __name__ == "__main__":
    main()
