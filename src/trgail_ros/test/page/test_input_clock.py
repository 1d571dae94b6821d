from trgail_ros.page.input_clock import InputClock


def test_what_is_read_just_after_a_stall_dates_from_before_it():
    clock = InputClock(now=10.0)
    dates = []
    for now in (10.1, 15.0, 15.1, 15.4):
        clock.tick(now)
        dates.append(clock.sent_at(seen=None))
    assert dates == [10.1, 10.1, 10.1, 15.4]


def test_an_answer_to_an_old_frame_is_old():
    clock = InputClock(now=10.0)
    assert clock.sent_at(seen=9.9) == 10.0
    assert clock.sent_at(seen=5.0) == 6.0
