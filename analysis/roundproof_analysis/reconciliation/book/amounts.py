"""Amounts as people and spreadsheets write them. A text with two readings gives both."""

import re
from decimal import Decimal
from unicodedata import normalize

NOISE = Decimal("1e-6")
"""Of a minor unit. No wallet means so little, and binary floats are often that far off."""

_MAX_LENGTH = 64
_FLOAT_DIGITS = 15
_PLAIN = re.compile(r"-?[0-9]{1,30}(?:([.,])[0-9]{1,2})?")
_SIGNED = re.compile(
    r"\((?P<bracketed>.+)\)|(?:-|DR\.?)(?P<led>.+)|(?P<trailed>.+)(?:-|DR\.?)"
    r"|(?:\+|CR\.?)?(?P<positive>.+?)(?:CR\.?)?"
)
_EXPONENT = re.compile(r"\d+(?:(?P<mark>[.,])\d+)?E[+-]?0{0,2}[0-3]?\d", re.ASCII)
_SHORTENED = re.compile(r"\d(?:[.,](?P<digits>\d+))?E\+(?P<exponent>\d\d)")
"""As a spreadsheet shows a number that is too wide for its cell."""
_LOOKALIKES = str.maketrans("\u2212\u2013\u2019", "--'")
_DOLLARS_AND_PESOS = "USD CAD AUD NZD HKD SGD TWD NTD MOP MXN ARS CLP COP UYU DOP BRL BSD JMD TTD"
_CURRENCIES_OF_SIGN = {
    "$": _DOLLARS_AND_PESOS,
    "US$": "USD",
    "HK$": "HKD",
    "NT$": "TWD NTD",
    "NZ$": "NZD",
    "A$": "AUD",
    "AU$": "AUD",
    "C$": "CAD",
    "CA$": "CAD",
    "R$": "BRL",
    "S$": "SGD",
    "¥": "JPY CNY CNH RMB",
    "元": "CNY CNH RMB TWD NTD HKD MOP",
    "円": "JPY",
    "원": "KRW",
    "€": "EUR",
    "£": "GBP EGP GIP",
    "₩": "KRW",
    "₹": "INR",
    "₫": "VND",
    "₱": "PHP",
    "₽": "RUB",
    "₺": "TRY",
    "₴": "UAH",
    "₦": "NGN",
    "฿": "THB BTC",
    "₿": "BTC XBT",
    "RP": "IDR",
    "RM": "MYR",
}
_UNIT = re.compile("|".join(["[A-Z]{3,4}", *map(re.escape, _CURRENCIES_OF_SIGN)]))


def _number(mark: str, other: str) -> re.Pattern[str]:
    """Groups are of three digits, or of two and then three, as in India."""
    grouped = rf"[1-9]\d{{0,2}}(?P<by>[{other} '])(?:(?:\d{{3}}(?P=by))*|(?:\d\d(?P=by))*)\d{{3}}"
    return re.compile(rf"(?=.*\d)(?P<whole>{grouped}|\d*)(?:[{mark}](?P<part>\d+))?", re.ASCII)


_NUMBERS = {".": _number(".", ","), ",": _number(",", ".")}


def readings_of(text: str, currency: str = "") -> dict[str, Decimal]:
    """The value under each decimal mark that the text allows. Empty if it is no amount.

    With no `currency`, the text may bear any currency's sign.
    """
    if plain := _PLAIN.fullmatch(text):
        value = Decimal(text.replace(",", "."))
        return {plain[1]: value} if plain[1] else {".": value, ",": value}
    if len(text) > _MAX_LENGTH:
        return {}
    bare, unit = _without_unit(text, currency)
    signed = _SIGNED.fullmatch(bare)
    if not signed or (currency and not _is_sign_of(currency, unit)) or is_shortened(text):
        return {}
    sign, digits = "" if signed["positive"] else "-", signed[signed.lastgroup or 0].strip()
    if power := _EXPONENT.fullmatch(digits):
        return dict.fromkeys(power["mark"] or ".,", Decimal(sign + digits.replace(",", ".")))
    return {
        mark: Decimal(f"{sign}0{re.sub('[^0-9]', '', number['whole'])}.{number['part'] or ''}")
        for mark, pattern in _NUMBERS.items()
        if (number := pattern.fullmatch(digits))
    }


def contradicting_sign(text: str, currency: str) -> str | None:
    """Another currency's sign or code, on what would otherwise be an amount."""
    _, unit = _without_unit(text, currency)
    return unit if readings_of(text) and not _is_sign_of(currency, unit) else None


def is_shortened(text: str) -> bool:
    """Whether it is in a spreadsheet's notation, and lacks some of its whole digits."""
    shown = _SHORTENED.search(text)
    return bool(shown and len(shown["digits"] or "") < int(shown["exponent"]))


def without_noise(amount: Decimal, decimals: int) -> Decimal:
    """On the nearest minor unit, if only binary floating point can have put it beside that."""
    minor = amount.scaleb(decimals)
    whole = minor.to_integral_value()
    allowed = min(max(NOISE, abs(minor).scaleb(-_FLOAT_DIGITS)), 1000 * NOISE)
    return Decimal(int(whole)).scaleb(-decimals) if abs(minor - whole) < allowed else amount


def _without_unit(text: str, currency: str) -> tuple[str, str]:
    """One currency sign or code may stand at either end of the digits."""
    text = normalize("NFKC", text).translate(_LOOKALIKES).upper().lstrip("'`")
    text = text[2:-1] if text.startswith('="') and text.endswith('"') else text
    unit = re.search(re.escape(currency), text) if currency[:1].isalpha() else None
    if unit := unit or _UNIT.search(text):
        before, after = text[: unit.start()], text[unit.end() :]
        if not (re.search(r"\d", before) and re.search(r"\d", after)):
            return (before + after).strip(), unit[0]
    return text.strip(), ""


def _is_sign_of(currency: str, unit: str) -> bool:
    """An operator's own code may add to the usual one, as USDT does."""
    codes = _CURRENCIES_OF_SIGN.get(unit, "").split()
    return unit in ("", currency) or currency.startswith(tuple(codes))
