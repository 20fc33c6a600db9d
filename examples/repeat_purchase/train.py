"""Train on a published repeat-purchase set, and compare it with ranking customers by recency alone.

Usage: python examples/repeat_purchase/train.py sample/published/current
"""

import sys
from pathlib import Path

import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score


def main(release: Path) -> None:
    if not (release / "repeat_purchase_status").is_dir():
        sys.exit(f"{release} holds no repeat-purchase set. Give a release, such as sample/published/current.")
    for note in pd.read_parquet(release / "repeat_purchase_status").note.dropna():
        sys.exit(note)
    examples = pd.read_parquet(release / "repeat_purchase_training")
    scoring = pd.read_parquet(release / "repeat_purchase_scoring")
    train, test = examples[examples.split == "train"], examples[examples.split == "test"]
    features = [name for name in examples if name.startswith("x_")]

    model = LogisticRegression().fit(train[features], train.buys_again)

    print(f"{len(train):,} training rows; {len(test):,} test rows, of which {test.buys_again.mean():.1%} buy again")
    print(
        f"Test AUC, logistic regression: {roc_auc_score(test.buys_again, model.decision_function(test[features])):.3f}"
    )
    print(f"Test AUC, recency alone:       {roc_auc_score(test.buys_again, -test.days_since_purchase):.3f}")
    expected = model.predict_proba(scoring[features])[:, 1].sum()
    print(f"Of today's {len(scoring):,} customers, {expected:,.0f} are expected to buy again within 30 days")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
