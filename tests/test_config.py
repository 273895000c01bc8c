import pytest

from dedup.config import PRESETS, Config
from dedup.errors import DedupError


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"simhash.max_distanse": 2}, "Did you mean simhash.max_distance?"),
        ({"zzz": 2}, "`dedup config show` lists them"),
        ({"preset": "fast"}, "recall, balanced, precision"),
        ({"simhash.bits": 32}, "Use 64 or 128"),
        ({"simhash.blocks": 4, "simhash.max_distance": 5}, "Set simhash.blocks to 6 or more"),
        ({"chunks.overlap": 400}, "half of chunks.size (500)"),
        ({"verify.min_coverage": "90"}, "verify.min_coverage cannot be '90'. Input should be less than or equal to 1"),
        ({"verify.min_coverage": "nan"}, "verify.min_coverage cannot be 'nan'"),
        ({"verify.guards": "maybe"}, "verify.guards cannot be 'maybe'. Input should be a valid boolean"),
        ({"semantic.action": "merge"}, "'link' or 'drop'"),
        ({f"{name}.enabled": False for name in ("exact", "simhash", "minhash", "chunks")}, "Leave one on"),
    ],
)
def test_a_bad_setting_is_refused_in_one_line_that_gives_the_remedy(settings, advice):
    with pytest.raises(DedupError) as refusal:
        Config().changed(settings)
    assert advice in str(refusal.value)
    assert "\n" not in str(refusal.value)


def test_values_may_be_given_as_text():
    changed = Config().changed({"verify.guards": "false", "simhash.bits": "128"})
    assert Config().diff(changed) == {"simhash.bits": (64, 128), "verify.guards": (True, False)}


def test_a_setting_overrides_its_preset_and_the_balanced_one_is_the_default():
    config = Config().changed({"verify.min_coverage": 0.8, "preset": "recall"})
    assert (config.simhash.max_distance, config.verify.min_coverage) == (5, 0.8)
    assert config.changed({"preset": "balanced"}) == Config()


@pytest.mark.parametrize("preset", PRESETS)
def test_the_blocks_guarantee_the_distance_of_every_preset(preset):
    simhash = Config().changed({"preset": preset}).simhash
    assert simhash.block_count > simhash.max_distance


def test_only_settings_that_change_keys_need_a_new_index():
    assert Config().indexes_like(Config().changed({"verify.min_coverage": 0.8, "simhash.max_distance": 2}))
    assert not Config().indexes_like(Config().changed({"simhash.max_distance": 5}))
    assert not Config().indexes_like(Config().changed({"hash.seed": 1}))
