"""The usual names of columns, statuses and types of transaction, in English and Chinese.

Each is matched in the form that `folded` gives it.
"""

import re
from functools import lru_cache
from typing import Literal
from unicodedata import normalize

Standing = Literal["booked", "not_booked", "reversed"]
"""A `reversed` row is one whose status says that it was undone, with or without a second row."""
Direction = Literal["debit", "credit", "rollback"]

_TRADITIONAL = str.maketrans(
    "狀態單號編幣別額類結處當訂賬帳貸關聯參敗絕誤時過閉銷贏獎滾沖減轉調動會員貨計總筆數餘認審註異領變",
    "状态单号编币别额类结处当订账账贷关联参败绝误时过闭销赢奖滚冲减转调动会员货计总笔数余认审注异领变",
)
_OF_A_ROW = "(transaction|trans|txn?|entry|payment|order|wallet|transfer|processing|posting)?"
_OF_A_ROW_ZH = "(交易|订单|当前|处理|支付|入账|转账|账变|流水|资金|业务)?"
# Not `round`, `player` and so on: their status says nothing of whether the money moved.
_OF_A_STATUS = f"(wallet)?(settlement|bet|payout|pay|credit|debit|booking|{_OF_A_ROW}){_OF_A_ROW}"
_OF_A_STATUS_ZH = f"(结算|执行|注单|扣款|派彩|付款|记账|{_OF_A_ROW_ZH})"
_IN_YUAN = r"(\([+-]?元\))?"

COLUMNS = {
    "id": ["id", "流水号", "交易(流水号|编号|单号|号)"],
    "player": ["player", "玩家|会员"],
    "currency": ["currency", "币种|币别|货币"],
    "amount": ["amount", "(交易)?金额", f"(交易)?金额{_IN_YUAN}"],
    "debit": [
        f"debits?(amount|amt)?|dr|withdrawals?|(money|paid)?out|(支出|借方)(金额|发生额)?{_IN_YUAN}"
    ],
    "credit": [
        f"credits?(amount|amt)?|cr|deposits?|(money|paid)?in|(收入|贷方)(金额|发生额)?{_IN_YUAN}"
    ],
    "type": [
        "direction|side|d/?c|c/?d|dr/?cr|cr/?dr|debit/?credit|credit/?debit|in/?out"
        "|收/?支(类型)?|借/?贷(标志|方向)?|方向",
        f"{_OF_A_ROW}(type|kind)|action|operation(type)?|{_OF_A_ROW_ZH}(类型|类别)",
    ],
    "status": [
        f"{_OF_A_STATUS}(status|state|result|outcome)(code|id|text|name|desc(ription)?)?[:*]?"
        "|(is)?success(ful)?",
        f"{_OF_A_STATUS_ZH}(状态|结果)(码|说明|描述)?|是否成功",
    ],
    "reference": [
        f"(orig(inal)?|parent|related|linked|revers(ed|al)|rollback)(bet|{_OF_A_ROW})"
        "((uu)?id|no|number|ref(erence)?)?|reverses|cancels|refersto|(rollback|reversal)of"
        "|(原始?|关联|冲正)(交易|订单)?(流水号|编号|单号|号|id)",
        f"ref(erence)?{_OF_A_ROW}((uu)?id|no|number|#)?|参考号",
    ],
}
"""Where several columns fit, an earlier pattern comes first."""
_PURPOSES = [re.compile("|".join(patterns)) for patterns in COLUMNS.values()]
_LANGUAGES = re.compile(r"[a-z]+|[\u4e00-\u9fff]+")

_DONE = (
    "ok|success(ful(ly)?)?|succeeded|completed?|done|finished|settled|approved|accepted|posted"
    "|booked|confirmed|processed|paid|committed|credited|debited|applied|executed|cleared"
    "|成功|完成|结算|入账|到账|支付|付款|确认|处理|通过"
)
_UNDONE = "roll(ed)?back|revers(ed|al)|cancel(l?ed|lation)?|回滚|撤销|冲正|取消"
_SUBJECT = f"{_OF_A_ROW}{_OF_A_ROW_ZH}"
_BOOKED = re.compile(
    f"{_SUBJECT}已?({_DONE})|true|yes|won|lost|win|lose|正常|是"
    f"|(not?|无|未)(errors?|异常|错误|{_UNDONE})|errornone"
)
_NEGATED = re.compile(
    f"{_SUBJECT}(not(yet)?|un|in|尚?未|不|待|等待)({_DONE})|false|no|nok|ko|err|否"
)
_NOT_BOOKED = re.compile(
    "fail|error|declin|reject|denied|refused|insufficient|timeout|timedout|expired|aborted|pending"
    "|notenough|invalid|processing|inprogress|inprocess|queued|waiting|onhold"
    "|失败|拒绝|驳回|无效|错误|异常|不足|超时|过期|关闭|待|..中$"
)
_REVERSED = re.compile(f"{_UNDONE}|void|作废")
_DIRECTIONS: dict[Direction, re.Pattern[str]] = {
    "rollback": re.compile(f"(bet|win|debit|credit)?({_UNDONE}|void)(bet|win|debit|credit)?"),
    "debit": re.compile(
        "(place|side)?bet(placed)?|stake|wager|ante|debit|dr?|withdraw(al)?|out|-"
        "|[下投押]注|扣款|支出?|借方?|转出"
    ),
    "credit": re.compile(
        "(jackpot)?win(nings)?|payout|prize|jackpot|(bet)?refund|push|loss|lose|credit|cr?|deposit"
        r"|in|\+|(re)?settle(ment)?|adjustment|release"
        "|派彩|派奖|中奖|赢|结算|退款|调整|放行|解冻|收入?|贷方?|转入"
    ),
}
_TOTAL = re.compile(
    r"\b((grand|sub)?-?tota(ls?|le|al)|sum(me|a)?|gesamt(summe)?|net|count|rows|records)\b(?![-_]\d)"
    "|[合总總小累共][计計]|[汇彙][总總]|[总總][额額收支]|[笔筆][数數]",
    re.I,
)
_BALANCE = re.compile(
    "((opening|closing|start(ing)?|end(ing)?)?balance([bc]/f|(brought|carried)forward)?"
    r"|(期[初末])?余额)(\([a-z]{3}\)|(asof|asat|at|on)[\d/:]+)?:?"
)


def _in_each_case(words: str) -> frozenset[str]:
    return frozenset(
        case(word) for word in words.split("|") for case in (str.lower, str.upper, str.title)
    )


# As they are written, since every row is looked up in these.
FAILURES = _in_each_case("failed|fail|failure|error|declined|rejected|pending|失败|失敗|处理中")
TOTAL_LABELS = _in_each_case("total|total:|subtotal|grand total|合计|合計|总计|總計|小计|小計")


@lru_cache(maxsize=4096)
def folded(name: str) -> str:
    """Without case, spacing, or the difference between traditional and simplified Chinese."""
    bare = re.sub(r"[\s_.'`\ufeff\u200b]+|(?<=\w)-(?=\w)", "", normalize("NFKC", name))
    return bare.casefold().translate(_TRADITIONAL)


@lru_cache(maxsize=4096)
def names_in(heading: str) -> frozenset[str]:
    """A column's name, and both halves of one that says it twice: `Status (状态)`, not `玩家ID`."""
    name = folded(heading)
    halves = _LANGUAGES.findall(name)
    is_bilingual = len(halves) == 2 and any(all(map(each.fullmatch, halves)) for each in _PURPOSES)
    return frozenset([name, *(halves if is_bilingual else ())])


def standing_of(status: str) -> Standing | None:
    """None for a status that we do not know, or that says two things."""
    status = folded(status)
    if _BOOKED.fullmatch(status):
        return "booked"
    if _NEGATED.fullmatch(status):
        return "not_booked"
    is_failure, is_undone = _NOT_BOOKED.search(status), _REVERSED.search(status)
    if is_failure and (is_undone or re.match("success|completed|成功", status)):
        return None  # Such as "rollback failed", after which the row stands.
    return "not_booked" if is_failure else "reversed" if is_undone else None


def direction_of(kind: str) -> Direction | None:
    kind = folded(kind)
    return next((name for name, words in _DIRECTIONS.items() if words.fullmatch(kind)), None)


def is_total(label: str) -> bool:
    return bool(_TOTAL.search(label))


def is_balance(label: str) -> bool:
    return bool(_BALANCE.fullmatch(folded(label)))
