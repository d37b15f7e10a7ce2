import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from helpers import assay
from matplotlib.colors import to_hex

import cisomics as co

plt.switch_backend("agg")


def test_sample_overlap_draws_each_modalitys_samples_by_type():
    whole = assay(np.zeros((10, 1)))
    types = pd.DataFrame({"sample_type": ["tumor"] * 7 + ["normal"] * 2 + ["$odd_{"]}, whole.obs_names)
    mdata = co.io.cohort({"rna": whole[2:], "$cna^$": whole[:6]}, samples=types)
    mdata.uns["sample_type_colors"] = ["#000001", "#000002", "#000003"]
    figure, given = plt.subplots()
    ax = co.pl.sample_overlap(mdata, ax=given)
    figure.canvas.draw()
    plt.close(figure)

    assert ax is given
    assert [label.get_text() for label in ax.get_yticklabels()] == ["rna (8)", "$cna^$ (6)"]
    assert ax.get_title("left") == "4 of 10 samples are in every modality"
    drawn = [
        [
            (*path.get_extents().intervalx, to_hex(color))
            for path, color in zip(row.get_paths(), row.get_facecolor(), strict=True)
        ]
        for row in ax.collections[:2]
    ]
    assert drawn[0] == [(0, 4, "#000003"), (6, 7, "#000003"), (7, 9, "#000002"), (9, 10, "#000001")]
    assert drawn[1] == [(0, 4, "#000003"), (4, 6, "#000003")]
