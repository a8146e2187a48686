"""Zones, times and pits, as people type them."""

import re
from datetime import datetime, timedelta

import pytest

from roundproof_replay.zones import zone_named, zones_like
from roundproof_schemas.errors import BadInput
from tests.support.cases import settled, simulated
from tests.support.pages import check_everywhere, violations

NOON = datetime(2026, 1, 1, 12)


@pytest.mark.parametrize(
    ("typed", "name", "hours"),
    [
        ("Asia/Macau", "Asia/Macau", 8),
        (" asia/macau ", "Asia/Macau", 8),
        ("america/new york", "America/New_York", -5),
        ("utc", "UTC", 0),
        ("UTC+8", "UTC+08:00", 8),
        ("gmt +0530", "UTC+05:30", 5.5),
        ("UTC\N{MINUS SIGN}3", "UTC-03:00", -3),
        ("+08:00", "+08:00", 8),
        ("Etc/GMT+8", "Etc/GMT+8", -8),
    ],
)
def test_a_zone_is_read_as_it_is_meant_and_by_its_own_name_again(typed, name, hours):
    zone = zone_named(typed)
    assert (str(zone), zone.utcoffset(NOON)) == (name, timedelta(hours=hours))
    assert zone_named(name) == zone


@pytest.mark.parametrize(
    "typed", ["", "Asia", "UTC+24", "+8:60", "../etc/passwd", "\0", "x" * 5000]
)
def test_what_is_no_zone_is_refused(typed):
    with pytest.raises(BadInput, match="is not a time zone"):
        zone_named(typed)


def test_a_city_is_only_suggested():
    with pytest.raises(BadInput, match=r"Did you mean Asia/Macau\?"):
        zone_named("macau")
    assert zones_like("Europe/Londn") == ["Europe/London"]


@pytest.fixture
def site(serve, tmp_path):
    return serve("console", "--ledger", settled(tmp_path, simulated(6, pits=2)))


@pytest.mark.parametrize("path", ["/?", "/search?q=s1-r1&", "/reports?name=revenue&"])
def test_a_bad_zone_stays_in_its_field_and_in_no_link(page, axe, site, path):
    assert page.goto(f"{site.url}{path}zone=Macau").status == 400
    field = page.get_by_label("Time zone")
    assert (field.input_value(), field.get_attribute("aria-invalid")) == ("Macau", "true")
    assert (
        field.evaluate("field => field.list.querySelector('[value$=Macau]').value") == "Asia/Macau"
    )
    links = page.eval_on_selector_all("a[href^='/']", "links => links.map(each => each.href)")
    assert [each for each in links if "zone=Macau" in each] == []
    assert violations(page, axe) == []
    page.get_by_role("link", name="Use Asia/Macau").click()
    page.wait_for_url(re.compile("zone=Asia%2FMacau"))
    field.fill("utc+8")
    field.press("Enter")
    page.wait_for_url(re.compile("zone=utc%2B8"))
    assert field.input_value() == "UTC+08:00"
    assert path[1:].partition("?")[2] in page.url + "&"


def test_a_plus_sign_typed_into_the_address_is_still_one(site):
    assert 'value="UTC+08:00"' in site.get("/?zone=UTC+8").text


def test_a_missing_pit_offers_the_pits(page, axe, site):
    for path in "/jackpot", "/rules?pit=nowhere", "/nothing":
        check_everywhere(page, f"{site.url}{path}", axe, ["nowhere", "pit"])
    page.goto(f"{site.url}/jackpot?zone=UTC")
    assert "--pit" not in page.content()
    page.get_by_role("link", name="pit-2").click()
    assert page.locator(".meter").count() == 1
