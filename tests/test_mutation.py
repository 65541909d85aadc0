from tests.mutation import ROOT, all_bugs


def test_each_bug_of_the_mutation_run_still_has_one_place_to_go():
    assert [bug.name for bug in all_bugs() if (ROOT / bug.file).read_text().count(bug.right) != 1] == []
