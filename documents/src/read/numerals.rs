//! A count in one of Word's number formats. What a format cannot spell is in digits.

const ROMAN: [(u32, &str); 13] = [
    (1_000, "m"),
    (900, "cm"),
    (500, "d"),
    (400, "cd"),
    (100, "c"),
    (90, "xc"),
    (50, "l"),
    (40, "xl"),
    (10, "x"),
    (9, "ix"),
    (5, "v"),
    (4, "iv"),
    (1, "i"),
];

/// From 0 to 9, and then 10, 100 and 1,000.
const CHINESE: &str = "零一二三四五六七八九十百千";
const LEGAL_SIMPLIFIED: &str = "零壹贰叁肆伍陆柒捌玖拾佰仟";
const LEGAL_TRADITIONAL: &str = "零壹貳參肆伍陸柒捌玖拾佰仟";
const KOREAN: &str = "영일이삼사오육칠팔구십백천";

pub(super) fn spell(count: u32, format: &str) -> String {
    try_to_spell(count, format).unwrap_or_else(|| count.to_string())
}

fn try_to_spell(count: u32, format: &str) -> Option<String> {
    let index = (count as usize).checked_sub(1);
    let among = |signs: &str| signs.chars().nth(index?).map(String::from);
    let twenty_from = |first: char| (first..).take(20).nth(index?).map(String::from);
    let by_digit = |signs: &str| {
        count.to_string().bytes().map(|it| signs.chars().nth((it - b'0').into())).collect()
    };
    match format {
        "none" => Some(String::new()),
        "decimalZero" => Some(format!("{count:02}")),
        "upperLetter" => Some(spell(count, "lowerLetter").to_uppercase()),
        "upperRoman" => Some(spell(count, "lowerRoman").to_uppercase()),
        // After z come aa and bb.
        "lowerLetter" if count < 1_000 => {
            Some(('a'..='z').nth(index? % 26)?.to_string().repeat(index? / 26 + 1))
        }
        "lowerRoman" if (1..4_000).contains(&count) => {
            let take = |(roman, rest): (String, u32), (value, numeral): (u32, &str)| {
                (roman + &numeral.repeat((rest / value) as usize), rest % value)
            };
            Some(ROMAN.into_iter().fold((String::new(), count), take).0)
        }
        "decimalEnclosedCircle" | "decimalEnclosedCircleChinese" => twenty_from('①'),
        "decimalEnclosedParen" => twenty_from('⑴'),
        "decimalEnclosedFullstop" => twenty_from('⒈'),
        "decimalFullWidth" | "decimalFullWidth2" => by_digit("０１２３４５６７８９"),
        "ideographDigital" | "taiwaneseDigital" | "koreanDigital2" => {
            by_digit("〇一二三四五六七八九")
        }
        "koreanDigital" => by_digit(KOREAN),
        "ideographEnclosedCircle" => among("㈠㈡㈢㈣㈤㈥㈦㈧㈨㈩"),
        "ideographTraditional" => among("甲乙丙丁戊己庚辛壬癸"),
        "ideographZodiac" => among("子丑寅卯辰巳午未申酉戌亥"),
        "ganada" => among("가나다라마바사아자차카타파하"),
        "chosung" => among("ㄱㄴㄷㄹㅁㅂㅅㅇㅈㅊㅋㅌㅍㅎ"),
        "aiueo" | "aiueoFullWidth" => {
            among("アイウエオカキクケコサシスセソタチツテトナニヌネノハヒフヘホ")
        }
        "iroha" | "irohaFullWidth" => {
            among("イロハニホヘトチリヌルヲワカヨタレソツネナラムウヰノオクヤマ")
        }
        "chineseCounting"
        | "chineseCountingThousand"
        | "taiwaneseCounting"
        | "taiwaneseCountingThousand" => {
            let spelt = with_units(count, CHINESE)?;
            Some(if (10..20).contains(&count) { spelt.replacen('一', "", 1) } else { spelt })
        }
        "chineseLegalSimplified" => with_units(count, LEGAL_SIMPLIFIED),
        "ideographLegalTraditional" => with_units(count, LEGAL_TRADITIONAL),
        "japaneseCounting" => tersely(count, CHINESE),
        "koreanCounting" => tersely(count, KOREAN),
        _ => None,
    }
}

/// Each digit but 0, with its power of ten.
fn places(count: u32) -> Option<impl Iterator<Item = (usize, usize)>> {
    let place = move |power| ((count / 10_u32.pow(power) % 10) as usize, power as usize);
    (1..10_000).contains(&count).then(|| (0..4).rev().map(place).filter(|it| it.0 > 0))
}

/// 110 is 一百一十, and 101 is 一百零一.
fn with_units(count: u32, signs: &str) -> Option<String> {
    let (signs, mut spelt, mut last) = (Vec::from_iter(signs.chars()), String::new(), 0);
    for (digit, power) in places(count)? {
        spelt.extend((last > power + 1).then_some(signs[0]));
        spelt.push(signs[digit]);
        spelt.extend((power > 0).then_some(signs[9 + power]));
        last = power;
    }
    Some(spelt)
}

/// 110 is 百十, and 101 is 百一.
fn tersely(count: u32, signs: &str) -> Option<String> {
    let signs = Vec::from_iter(signs.chars());
    let spell = |(digit, power): (usize, usize)| {
        [(digit > 1 || power == 0).then_some(signs[digit]), (power > 0).then_some(signs[9 + power])]
    };
    Some(places(count)?.flat_map(spell).flatten().collect())
}

#[cfg(test)]
mod tests {
    use super::spell;

    #[test]
    fn a_count_is_spelt_in_its_format_or_else_in_digits() {
        for (format, spelt) in [
            ("lowerLetter", "0 b k u wwww"),
            ("decimalZero", "00 02 11 21 101"),
            ("decimalEnclosedCircle", "0 ② ⑪ 21 101"),
            ("ideographDigital", "〇 二 一一 二一 一〇一"),
            ("ideographTraditional", "0 乙 11 21 101"),
            ("chineseCountingThousand", "0 二 十一 二十一 一百零一"),
            ("chineseLegalSimplified", "0 贰 壹拾壹 贰拾壹 壹佰零壹"),
            ("japaneseCounting", "0 二 十一 二十一 百一"),
            ("unheardOf", "0 2 11 21 101"),
        ] {
            assert_eq!([0, 2, 11, 21, 101].map(|count| spell(count, format)).join(" "), spelt);
        }
    }
}
