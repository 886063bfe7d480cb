"""The findings on real conversations, which tau-bench's own check marks as successful or failed."""

import json

from tests.benchmarks.tau import ANY_OTHER, findings_of, rates


def test_few_successful_conversations_are_flagged_and_many_failed_ones(shared_data):
    conversations = json.loads(shared_data("tau-airline.json").read_bytes())
    successful, failed = rates(conversations, map(findings_of, conversations))[ANY_OTHER]
    assert successful <= 0.05 and failed >= 0.30
