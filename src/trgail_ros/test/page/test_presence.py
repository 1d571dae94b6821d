from trgail_ros.page.presence import ArmingWatch, Visitor
from trgail_ros.page.reports import Reports


def test_the_stop_holds_until_the_guard_is_disarmed_though_the_page_comes_back():
    watch = ArmingWatch()
    page = Visitor(seen=10.0)
    watch.hear_request(10.0, page)
    watch.hear_disarmed(10.1)  # a report from before the request
    assert not watch.must_stop(10.9)
    assert watch.must_stop(11.1)
    page.seen = 11.2
    assert watch.must_stop(11.2)
    watch.hear_disarmed(11.3)
    page.is_connected = False
    assert not watch.must_stop(99)  # The terminal may arm it now.


def test_a_page_that_closes_as_it_arms_outlasts_its_request():
    watch = ArmingWatch()
    watch.hear_request(10.0, Visitor(seen=10.0, is_connected=False))
    watch.hear_disarmed(10.4)
    assert watch.must_stop(10.5)


def test_a_silent_node_is_stale_and_a_level_is_not():
    reports = Reports()
    reports.hear(10.0, "guard", {})
    reports.hear(10.0, "success", True)
    assert (reports.stale(10.1), reports.stale(20)) == ([], ["guard"])
