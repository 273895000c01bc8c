"""One edit at a time, in texts long enough that coverage alone would drop the copy."""

import pytest

from dedup.verify import RELATED

OPENING = (
    "The harbour board met in the old customs house to go through its plans for the coming season. "
    "Fishermen and ferry crews filled the gallery, and several of them spoke about the state of the quay. "
    "The clerk read out a report on dredging, which had been held up by storms and by a shortage of barges. "
)
CLOSING = (
    " Members then turned to the lighthouse, whose lamp room has leaked since the winter. "
    "A surveyor will inspect the roof and write to the insurers before any scaffolding goes up. "
    "The meeting ended with thanks to the volunteers who painted the railings along the sea wall."
)
ZH_OPENING = (
    "港务局在老海关大楼召开会议，讨论下个航季的安排。渔民和渡轮船员坐满了旁听席，几位代表谈到码头的现状。"
    "秘书宣读了航道疏浚的报告，这项工程因为风暴和驳船紧缺而拖延。"
)
ZH_CLOSING = (
    "随后委员们谈到灯塔，灯室从冬天起就在漏水。测量员会检查屋顶，并在搭脚手架之前致函保险公司。"
    "会议结束时，主持人感谢了为海堤栏杆刷漆的志愿者。"
)
STORY, ZH_STORY = OPENING + CLOSING.lstrip(), ZH_OPENING + ZH_CLOSING


def within(sentence):
    is_chinese = any("一" <= character <= "鿿" for character in sentence)
    return ZH_OPENING + sentence + ZH_CLOSING if is_chinese else OPENING + sentence + CLOSING


def edited(template):
    """Both stories for a sentence that marks its edits as [old|new]."""
    head, *edits = template.split("[")
    old = head + "".join(edit.split("|")[0] + edit.split("]")[1] for edit in edits)
    new = head + "".join(edit.split("|")[1].replace("]", "") for edit in edits)
    return within(old), within(new)


@pytest.mark.parametrize(
    ("template", "reason"),
    [
        ("Traffic grew by [3.2|3.5] percent.", "figure changed: 3.2 → 3.5"),
        ("The repair cost 4 [million|billion] pounds.", "figure changed: 4 million → 4 billion"),
        ("The repair cost 4 [million |]pounds.", "figure changed: 4 million → 4"),
        ("The air stood at [|-]5 degrees.", "figure changed: 5 → -5"),
        ("The air stood at [-|]5 degrees.", "figure changed: -5 → 5"),
        ("The balance was [-|]$40 in the end.", "figure changed: -$40 → $40"),
        ("The tills run version [3.1|3.10] since then.", "figure changed: 3.1 → 3.10"),
        ("The tills run version [4.2.1|4.21] since then.", "figure changed: 4.2.1 → 4.21"),
        ("The parcel has the code [007|7] on it.", "figure changed: 007 → 7"),
        ("Call 1234567890123456[7|8] for news.", "figure changed: 12345678901234567 → 12345678901234568"),
        ("They hired twenty[-five|] divers.", "figure changed: twenty-five → twenty"),
        ("They hired [three|four] divers.", "figure changed: three → four"),
        ("They hired [some|twelve] divers.", "figure changed: some → twelve"),
        ("They counted [five|zero] wrecks.", "figure changed: five → zero"),
        ("Fees went from [5|7] to [7|5] pounds.", "figure changed: 5 to 7 → 7 to 5"),
        ("The boats sail [|at 6 ]each morning.", "figure added: at 6"),
        ("The fee is [１２|１３] pounds.", "figure changed: １２ → １３"),
        ("新增泊位[三十五|五十三]个。", "figure changed: 三十五 → 五十三"),
        ("工程耗资一万[|零]五元。", "figure changed: 一万五 → 一万零五"),
        ("工程耗资3[万|亿]元。", "figure changed: 3万 → 3亿"),
        ("工期是一个[|半]月。", "figure added: 半"),
        ("The quay is [|not ]safe for lorries.", "negation added: not"),
        ("The quay [isn’t|is] safe for lorries.", "negation changed: isn’t → is"),
        ("The quay is [|not ]only for lorries.", "negation added: not"),
        ("Lorries may [never |]use the quay.", "negation removed: never"),
        ("Lorries left [with|without] their loads.", "negation changed: with → without"),
        ("Der Kai ist [|nicht ]sicher für Lastwagen.", "negation added: nicht"),
        ("Причал [|не ]годится для грузовиков.", "negation added: не"),
        ("码头[|不]适合卡车通行。", "negation added: 不"),
        ("委员会[已|未]批准这项计划。", "negation changed: 已 → 未"),
        ("Landings [rose|fell] in the spring.", "meaning changed: rose → fell"),
        ("Landings were [unchanged|higher] in the spring.", "meaning changed: unchanged → higher"),
        ("The board [approved|rejected] the plan.", "meaning changed: approved → rejected"),
        ("The quay is [|un]safe for lorries.", "meaning changed: safe → unsafe"),
        ("Divers risk [hypo|hyper]thermia there.", "meaning changed: hypothermia → hyperthermia"),
        ("The crews answered with [👍|👎] at once.", "meaning changed: 👍 → 👎"),
        ("The crews write C[++|#] at night.", "meaning changed: ++ → #"),
        ("The port is rated AA[-|] by the agency.", "meaning removed: -"),
        ("The port is rated AA[|+] by the agency.", "meaning added: +"),
        ("PORT BOARD BACKS NEW [QUAY|CRANES] AFTER TALKS.", "wording changed: QUAY → CRANES"),
        ("据说[蓝湾、原蓝湾|金帆、原金帆]都来了。", "term changed: 蓝湾、原蓝湾 → 金帆、原金帆"),
        ("渔获量明显[增长|下降]。", "meaning changed: 增长 → 下降"),
        ("鱼价持续上[涨|升]，油价持续[上涨|下跌]。", "meaning changed: 上涨 → 下跌"),
        ("Each diver takes 5 [mg|g] of it.", "unit changed: mg → g"),
        ("The work takes 6 [weeks|months] in all.", "unit changed: weeks → months"),
        ("The fee is [$|€]40 a night.", "unit changed: $ → €"),
        ("每晚收费40[美|]元左右。", "unit removed: 美"),
        ("每晚收费40[美|欧]元左右。", "unit changed: 美 → 欧"),
        ("The plan came from [Okafor|Lindqvist] himself.", "name changed: Okafor → Lindqvist"),
        ("[Okafor|Lindqvist] wrote the plan.", "name changed: Okafor → Lindqvist"),
        ("The vote is on [Monday|Friday] evening.", "name changed: Monday → Friday"),
        ("the vote is on 3 [june|july] at dusk.", "name changed: june → july"),
        ("Divers need vitamin [A|D] in winter.", "name changed: A → D"),
        (
            "[Okafor|Lindqvist] sued [Lindqvist|Okafor] over it.",
            "name changed: Okafor sued Lindqvist → Lindqvist sued Okafor",
        ),
        ("План составил [Иванов|Петров] лично.", "name changed: Иванов → Петров"),
        ("这批货来自[湖北|湖南]的工厂。", "name changed: 北 → 南"),
        ("方案由[王建国|李明]起草。", "name changed: 王建国 → 李明"),
        ("[蓝湾|金帆]公司承包了工程，明年[蓝湾|金帆]还会派船来。", "term changed: 蓝湾 → 金帆"),
        ("They landed [herring|cod] and then they smoked the [herring|cod] in sheds.", "term changed: herring → cod"),
        ("وصل [خالد|سمير] إلى الميناء صباحا ثم غادر [خالد|سمير] مساء.", "term changed: خالد → سمير"),
        (
            "It seems that [seals|dolphins] chase [dolphins|seals] here.",
            "word order changed: seals chase dolphins → dolphins chase seals",
        ),
        ("Then the [tug|barge] struck the side of the [barge|tug] hard.", "word order changed: barge → tug"),
        ("据说[蓝湾|金帆]起诉[金帆|蓝湾]了。", "word order changed: 蓝湾起诉金帆 → 金帆起诉蓝湾"),
        ("The pilot [was praised and the mate |]was sacked.", "wording removed: praised and the mate was"),
        (
            "Work began[|, despite angry protests from residents,] at dawn.",
            "new passage: despite angry protests from residents",
        ),
        ("Work began at dawn.[| Police came.]", "new passage: Police came"),
        ("工程已经动工。[|附近居民随即提出抗议。]", "new passage: 附近居民随即提出抗议"),
    ],
)
def test_an_edit_that_matters_keeps_the_copy_and_says_why(judge, template, reason):
    judged = judge(*edited(template))
    assert (judged.outcome, judged.reason) == (RELATED, reason)


@pytest.mark.parametrize(
    "template",
    [
        "Work [began|started] at dawn.",
        "Work began [|early ]at dawn.",
        "[However|Still], work began at dawn.",
        "They landed [1,000|1000] crates.",
        "They hired [three|3] divers.",
        "They hired [twenty-five|25] divers.",
        "The repair cost [1.1 million|1,100,000] pounds.",
        "The repair cost 4 [mln|million] [dlrs|dollars].",
        "The repair cost [two hundred and five|205] pounds.",
        "The fee is $[3.50|3.5] a night.",
        "Traffic grew by 3[%| percent] and fees by 4[%| percent] in all.",
        "Traffic grew by 3 [per cent|percent] in all.",
        "The trip takes 3[-| to ]5 hours.",
        "Lorries [don't|do not] use the quay.",
        "Lorries [can not|cannot] use the quay.",
        "Landings [rose|climbed] in the spring.",
        "The [e-mail|email] went to every crew.",
        "They studied ApoE[-/-|<sup>-/-</sup>] mice and ApoE[-/-|<sup>-/-</sup>] rats.",
        "Levels of CO[<sub>2</sub>|2] were measured.",
        "[The crews met the pilot at dawn. |]The crews went home.",
        "Work began at dawn.[ It did not stop until 9 at night.|]",
        "Work began[, as the clerk had said it would,|] at dawn.",
        "Work began at dawn.[|\nAdvertisement\n]",
        "新增泊位[三十五|35]个。",
        "工程耗资[一亿二千万|1.2亿]元。",
        "工程耗资[一万五|15000]元。",
        "工程在[二〇二〇|2020]年动工。",
        "渔获量增长[百分之五|5%]左右。",
        "渔获量增长[5%|百分之五]左右。",
        "渔获量增长[百分之三点五|3.5%]左右。",
        "大家对此[非常|十分]关心。",
        "大家对此[很|非常]关心。",
        "委员会[没有|未]批准这项计划。",
        "渔获量明显[增长|增加]。",
    ],
)
def test_a_harmless_edit_leaves_a_duplicate(judge, template):
    judged = judge(*edited(template))
    assert judged.dropped, judged.reason


@pytest.mark.parametrize(
    "copy",
    [
        "By Ann Lee\n" + STORY,
        "LONDON (Reuters) - " + STORY,
        STORY + " (Reporting by Ann Lee; Editing by Bo Chen)",
        STORY + "\nSource: the coast wire",
        STORY + "\n© 2024 Coast Media. All rights reserved.",
        STORY + "\nThis piece first appeared in the Coast Courier.",
        STORY + "\n— Coast Courier",
        STORY + "\nTell your friends!",
        STORY[:-20] + "…",
        ZH_STORY + "（完）",
        ZH_STORY + "\n【编辑:王芳】",
        ZH_STORY + "（记者 林海）",
        "本报讯 " + ZH_STORY,
    ],
)
def test_a_byline_or_a_source_line_is_no_objection(judge, copy):
    judged = judge(ZH_STORY if "港" in copy else STORY, copy)
    assert judged.dropped, judged.reason


def test_a_reprint_may_have_another_byline(judge):
    assert judge(STORY + "\nReporting by Ann Lee", STORY + "\nReporting by Bo Chen").dropped
    assert judge(ZH_STORY + "\n【编辑:王芳】", ZH_STORY + "\n【编辑:李明】").dropped


@pytest.mark.parametrize(
    "copy",
    [
        "RETRACTED: " + STORY,
        STORY + " Nobody came.",
        STORY + " He died.",
        STORY + "\nThequaywasclosedafterthestormandwillstayshutforthewinter",
        STORY + " By Monday the quay had collapsed.",
        STORY + "\nRead more: the board has corrected its report.",
        STORY + " The clerk was later charged with copyright theft.",
        ZH_STORY + "记者获悉局长已经辞职。",
        ZH_STORY + "（已辟谣）",
    ],
)
def test_news_at_an_edge_is_no_credit(judge, copy):
    assert judge(ZH_STORY if "港" in copy else STORY, copy).outcome == RELATED


def test_a_replaced_heading_keeps_the_copy(judge):
    assert judge("Ann Okafor\n" + STORY, "Bo Lindqvist\n" + STORY).outcome == RELATED
    assert (
        judge("A long wait ends for the crews of the western quay at last\n" + STORY, "Ferry strike\n" + STORY).outcome
        == RELATED
    )


def test_whole_sentences_may_be_moved(judge):
    assert judge(STORY, CLOSING + " " + OPENING).dropped


def test_an_excerpt_is_a_duplicate_but_its_source_is_not(judge):
    assert judge(STORY, OPENING).reason == "excerpt: 100% shared wording"
    assert judge(OPENING, STORY).outcome == RELATED


def test_an_excerpt_that_cuts_off_a_negation_is_kept(judge):
    judged = judge("It is not true that " + STORY.lower(), STORY.lower())
    assert judged.reason == "negation removed: It is not true that"


def test_an_excerpt_that_cuts_through_a_figure_is_kept(judge):
    assert judge(STORY + " It cost 4 million pounds.", STORY + " It cost 4").outcome == RELATED


def test_a_figure_borrowed_from_another_row_is_a_changed_figure(judge):
    rows = [f"The {side} pier took {n} boats and paid its dues in full." for side, n in (("old", 14), ("new", 31))]
    assert not judge(within(" ".join(rows)), within(" ".join(rows).replace("14", "31"))).dropped


def test_a_figure_outranks_an_earlier_objection(judge):
    assert judge(*edited("Landings [rose|fell] in the spring to [40|31] tonnes.")).reason == "figure changed: 40 → 31"


def test_without_guards_coverage_alone_decides(judge):
    assert judge(*edited("Traffic grew by [3.2|3.5] percent."), guards=False).dropped
