//! The estimator against tiktoken-rs, on synthetic text that it was not fitted to.
#![cfg(not(target_arch = "wasm32"))]

use std::ops::RangeInclusive;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use context_compactor::estimate_tokens as estimate;
use fastrand::Rng;
use tiktoken_rs::o200k_base_singleton as oracle;

const PROSE: &[(&str, &str)] = &[
    (
        "English",
        "The train was late again this morning, so I walked along the river to the office. On the way I met an old friend who told me that her family had moved to the countryside and opened a small bakery.",
    ),
    (
        "Spanish",
        "El tren volvió a llegar tarde esta mañana, así que caminé junto al río hasta la oficina. Por el camino me encontré con una vieja amiga que me contó que su familia se había mudado al campo y había abierto una pequeña panadería.",
    ),
    (
        "German",
        "Der Zug hatte heute Morgen wieder Verspätung, also ging ich am Fluss entlang zum Büro. Unterwegs traf ich eine alte Freundin, die mir erzählte, dass ihre Familie aufs Land gezogen sei und eine kleine Bäckerei eröffnet habe.",
    ),
    (
        "Finnish",
        "Juna oli taas myöhässä tänä aamuna, joten kävelin joen vartta pitkin toimistolle. Matkalla tapasin vanhan ystävän, joka kertoi perheensä muuttaneen maalle ja avanneen pienen leipomon.",
    ),
    (
        "Polish",
        "Pociąg znowu się dziś rano spóźnił, więc poszedłem do biura wzdłuż rzeki. Po drodze spotkałem dawną przyjaciółkę, która opowiedziała mi, że jej rodzina przeprowadziła się na wieś i otworzyła małą piekarnię.",
    ),
    (
        "Turkish",
        "Tren bu sabah yine gecikti, ben de nehir boyunca ofise kadar yürüdüm. Yolda eski bir arkadaşımla karşılaştım; ailesinin köye taşındığını ve küçük bir fırın açtığını anlattı.",
    ),
    (
        "Indonesian",
        "Kereta terlambat lagi pagi ini, jadi saya berjalan menyusuri sungai ke kantor. Di jalan saya bertemu teman lama yang bercerita bahwa keluarganya sudah pindah ke desa dan membuka toko roti kecil.",
    ),
    (
        "Swahili",
        "Treni ilichelewa tena asubuhi hii, kwa hiyo nilitembea kando ya mto hadi ofisini. Njiani nilikutana na rafiki wa zamani aliyeniambia kwamba familia yake imehamia kijijini na kufungua duka dogo la mikate.",
    ),
    (
        "Vietnamese",
        "Sáng nay tàu lại đến muộn, nên tôi đi bộ dọc bờ sông đến văn phòng. Trên đường tôi gặp một người bạn cũ, cô ấy kể rằng gia đình đã chuyển về quê và mở một tiệm bánh nhỏ.",
    ),
    (
        "Russian",
        "Сегодня утром поезд опять опоздал, поэтому я пошёл в офис пешком вдоль реки. По дороге я встретил старую подругу, которая рассказала, что её семья переехала в деревню и открыла небольшую пекарню.",
    ),
    (
        "Greek",
        "Το τρένο άργησε πάλι σήμερα το πρωί, οπότε περπάτησα δίπλα στο ποτάμι μέχρι το γραφείο. Στον δρόμο συνάντησα μια παλιά φίλη που μου είπε ότι η οικογένειά της μετακόμισε στην εξοχή και άνοιξε έναν μικρό φούρνο.",
    ),
    (
        "Arabic",
        "تأخر القطار مرة أخرى هذا الصباح، فمشيت بمحاذاة النهر إلى المكتب. وفي الطريق قابلت صديقة قديمة أخبرتني أن عائلتها انتقلت إلى الريف وافتتحت مخبزا صغيرا.",
    ),
    (
        "Hebrew",
        "הרכבת שוב איחרה הבוקר, אז הלכתי ברגל לאורך הנהר אל המשרד. בדרך פגשתי חברה ותיקה שסיפרה לי שמשפחתה עברה לכפר ופתחה מאפייה קטנה.",
    ),
    (
        "Hindi",
        "आज सुबह ट्रेन फिर देर से आई, इसलिए मैं नदी के किनारे पैदल दफ़्तर गया। रास्ते में एक पुरानी दोस्त मिली, जिसने बताया कि उसका परिवार गाँव चला गया है और उन्होंने एक छोटी बेकरी खोली है।",
    ),
    (
        "Tamil",
        "இன்று காலை ரயில் மீண்டும் தாமதமாக வந்தது, அதனால் நான் ஆற்றங்கரை வழியாக அலுவலகத்திற்கு நடந்து சென்றேன். வழியில் ஒரு பழைய தோழியைச் சந்தித்தேன், அவளுடைய குடும்பம் கிராமத்திற்குச் சென்றுவிட்டதாகச் சொன்னாள்.",
    ),
    (
        "Thai",
        "เช้านี้รถไฟมาสายอีกแล้ว ฉันจึงเดินเลียบแม่น้ำไปที่ทำงาน ระหว่างทางฉันพบเพื่อนเก่าคนหนึ่งซึ่งเล่าว่าครอบครัวของเธอย้ายไปอยู่ต่างจังหวัดและเปิดร้านขนมปังเล็กๆ",
    ),
    (
        "Chinese",
        "今天早上火车又晚点了，所以我沿着河边走到办公室。路上遇到一位老朋友，她告诉我她们全家搬到了乡下，还开了一家小面包店。傍晚下起了细雨，街上的行人撑着伞匆匆赶路。",
    ),
    (
        "Traditional Chinese",
        "今天早上火車又誤點了，所以我沿著河邊走到辦公室。路上遇到一位老朋友，她告訴我她們全家搬到了鄉下，還開了一家小麵包店。傍晚下起了細雨，街上的行人撐著傘匆匆趕路。",
    ),
    (
        "Japanese",
        "今朝も電車が遅れたので、川沿いを歩いて会社へ向かいました。途中で昔の友人に会い、家族で田舎に引っ越して小さなパン屋を開いたと聞きました。夕方には小雨が降り始めました。",
    ),
    (
        "Korean",
        "오늘 아침에도 기차가 늦어서 강을 따라 사무실까지 걸어갔다. 가는 길에 옛 친구를 만났는데, 가족이 시골로 이사해서 작은 빵집을 열었다고 했다. 저녁에는 가랑비가 내리기 시작했다.",
    ),
];

const MINIFIED_SCRIPT: &str = r#"!function(e,t){"use strict";var n=e.document,r=[],o={};function i(e,t){for(var n=0,r=e.length;n<r;n++)if(!1===t.call(e[n],n,e[n]))break;return e}function a(e){return null==e?e+"":"object"==typeof e?o[r.toString.call(e)]||"object":typeof e}t.on=function(e,u,c){return i(e.split(/\s+/),function(e,f){(o[f]=o[f]||[]).push({h:u,x:c||void 0,k:a(u)})}),this},t.q=s=>[...n.querySelectorAll(s)].map((l,d)=>({l,d,w:l.offsetWidth>>>0,z:d%2?-1:1}))}(window,window.$k||={});"#;

/// Each sample whose estimate, over its true count, is outside `bounds`.
fn outside<Name: std::fmt::Debug>(
    bounds: RangeInclusive<f64>,
    samples: impl IntoIterator<Item = (Name, String)>,
) -> Vec<String> {
    let ratio = |text: &str| f64::from(estimate(text)) / oracle().count_ordinary(text) as f64;
    let ratios = samples.into_iter().map(|(name, text)| (name, ratio(&text)));
    ratios.filter(|(_, ratio)| !bounds.contains(ratio)).map(|(name, ratio)| format!("{name:?}: {ratio:.2}")).collect()
}

const NONE: [String; 0] = [];

fn draw(rng: &mut Rng, alphabet: &[char], length: usize) -> String {
    (0..length).map(|_| alphabet[rng.usize(..alphabet.len())]).collect()
}

#[test]
fn only_the_empty_string_is_free() {
    assert_eq!(estimate(""), 0);
    assert!((char::MIN..=char::MAX).all(|char| estimate(char.encode_utf8(&mut [0; 4])) >= 1));
}

/// A sample is only about sixty tokens, so the lower bound leaves room for chance.
#[test]
fn is_close_on_prose_in_many_languages() {
    assert_eq!(outside(0.9..=1.5, PROSE.iter().map(|&(name, text)| (name, text.to_owned()))), NONE);
    assert_eq!(outside(1.0..=1.25, [("together", PROSE.iter().map(|&(_, text)| text).collect())]), NONE);
}

#[test]
fn does_not_undercount_random_characters() {
    let mut rng = Rng::with_seed(1);
    let ranges = [
        'a'..='z',
        'A'..='Z',
        '0'..='9',
        '!'..='~',
        '\0'..='\x7f',
        'À'..='ſ',
        'α'..='ω',
        'а'..='я',
        'א'..='ת',
        'ا'..='ي',
        'अ'..='ह',
        'অ'..='হ',
        'ก'..='ฮ',
        'က'..='အ',
        'ሀ'..='ፚ',
        '←'..='⋿',
        '─'..='▟',
        'ぁ'..='ん',
        'ァ'..='ン',
        '一'..='龥',
        '㐀'..='䶵',
        '𠀀'..='𪛖',
        '가'..='힣',
        '😀'..='🙏',
        '🌀'..='🫶',
        '𝐀'..='𝟿',
        '\u{80}'..='\u{ffff}',
        '\0'..=char::MAX,
    ];
    let listed =
        ["0123456789abcdef", "0123456789ABCDEF", "01", "ACGT", " \t\n", r##"!"#$%&'()*+,-./:;<=>?@[\]^_`{|}~"##];
    let alphabets = ranges.map(Vec::from_iter).into_iter().chain(listed.map(|members| members.chars().collect()));
    let mut samples = Vec::new();
    for alphabet in alphabets {
        let name = format!("{} to {}", alphabet[0], alphabet[alphabet.len() - 1]);
        samples.push((name.clone(), draw(&mut rng, &alphabet, 4000)));
        let words = (0..800).map(|word| draw(&mut rng, &alphabet, 2 + word % 7) + " ");
        samples.push((name + ", as words", words.collect()));
    }
    assert_eq!(outside(0.95..=1.3, samples), NONE);
}

#[test]
fn does_not_undercount_machine_text() {
    let mut rng = Rng::with_seed(2);
    let mut many = |make: fn(&mut Rng) -> String| (0..300).map(|_| make(&mut rng)).collect::<String>();
    let uuid = |rng: &mut Rng| {
        let hex = format!("{:032x}", rng.u128(..));
        format!("{}-{}-{}-{}-{}\n", &hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..])
    };
    let record = |rng: &mut Rng| {
        format!(r#"{{"id":{},"x":{:.3},"ok":{},"tags":["{}"]}},"#, rng.u16(..), rng.f64(), rng.bool(), rng.lowercase())
    };
    let samples = [
        ("base64", many(|rng| STANDARD.encode([(); 57].map(|()| rng.u8(..))))),
        ("UUIDs", many(uuid)),
        ("minified JSON", many(record)),
        ("minified script", MINIFIED_SCRIPT.to_owned()),
        ("hex dump", many(|rng| format!("{:02x} {:02x} 0x{:04X}\n", rng.u8(..), rng.u8(..), rng.u16(..)))),
        ("numbers", many(|rng| format!("{}, {}\t", rng.i32(..), rng.f32()))),
        ("joined emoji", many(|rng| ["👩‍👩‍👧", "👍🏽", "🇫🇷", "❤️", "🧑‍💻", "1️⃣"][rng.usize(..6)].to_owned())),
    ];
    assert_eq!(outside(0.95..=1.4, samples), NONE);
}

#[test]
fn does_not_undercount_runs_of_one_character() {
    let chars = ('\0'..='\u{ff}').chain("яاก—…─│█　あ中龘한\u{200b}\u{fffd}😀𠀀".chars());
    assert_eq!(outside(0.95..=f64::MAX, chars.map(|char| (char, char.to_string().repeat(2048)))), NONE);
}

#[test]
fn does_not_undercount_a_repeated_word_or_line() {
    let patterns = ["word ", "x ", "the ", "foo bar ", "x\n", "line\n", "ok.\r\n", "A1", "0,", "getName "];
    assert_eq!(outside(0.95..=1.5, patterns.map(|pattern| (pattern, pattern.repeat(500)))), NONE);
}

/// Each of `count` patterns, of up to `longest` pieces, repeated to about a kilobyte.
fn loops(seed: u64, pieces: &[&str], longest: usize, count: usize) -> Vec<(String, String)> {
    let mut rng = Rng::with_seed(seed);
    let mut pattern = || (0..rng.usize(2..=longest)).map(|_| pieces[rng.usize(..pieces.len())]).collect::<String>();
    (0..count).map(|_| pattern()).map(|pattern| (pattern.clone(), pattern.repeat(1000 / pattern.len()))).collect()
}

fn characters(text: &str) -> Vec<&str> {
    text.split_inclusive(|_| true).collect()
}

#[test]
fn does_not_undercount_a_loop_of_any_short_pattern() {
    let symbols = r##"!"#$%&'()*+,-./:;<=>?@[\]^_`{|}~"##;
    let alphabets = [
        " \t\r\n".to_owned(),
        "/\n.*- \r".to_owned(),
        "abcdefghijklmnopqrstuvwxyz".to_owned(),
        "etaoinETA".to_owned(),
        format!("{symbols}0123456789 \n\n\t"),
        "да нет。、哈はい…—\u{a0}\u{3000}é😀👍🏽\n".to_owned(),
    ];
    let mut samples = vec![("/\n".to_owned(), "/\n".repeat(2600)), ("tion".to_owned(), "tion".repeat(500))];
    for (seed, alphabet) in (0..).zip(&alphabets) {
        samples.extend(loops(seed, &characters(alphabet), 8, 300));
    }
    let words =
        [" the", " wait", " Sorry", " again", " no", " I", " file", " let", " me", ".", ",", "\n", "!", " -", " 1"];
    samples.extend(loops(9, &words, 5, 300));
    assert_eq!(outside(0.95..=f64::MAX, samples), NONE);
}

#[test]
fn a_loop_is_found_wherever_it_starts() {
    let looping = "/\n".repeat(1000);
    for (_, prose) in PROSE {
        let (whole, alone) = (estimate(&[prose, looping.as_str(), prose].concat()), estimate(prose));
        assert!(whole + 3 >= 1000 + 2 * alone, "{whole} tokens around {prose}");
    }
}

#[test]
fn does_not_undercount_a_loop_of_one_word_however_rare() {
    let real: Vec<&str> =
        PROSE.iter().flat_map(|(_, prose)| prose.split(|letter: char| !letter.is_ascii_alphabetic())).collect();
    let real: Vec<&str> = real.into_iter().filter(|word| word.len() > 1).collect();
    let mut rng = Rng::with_seed(11);
    let mut any = || real[rng.usize(..real.len())];
    // The start of one word and the end of another is spelt like a common word.
    let made_up = (0..2000)
        .map(|_| (any(), any()))
        .map(|(one, other)| [&one[..one.len().div_ceil(2)], &other[other.len() / 2..]].concat());
    let words = real.iter().map(|word| word.to_string()).chain(made_up);
    let patterns = words.zip([" ", "\n", ", "].into_iter().cycle()).map(|(word, between)| word + between);
    let samples = patterns.map(|pattern| (pattern.clone(), pattern.repeat(1000 / pattern.len())));
    assert_eq!(outside(0.95..=f64::MAX, samples), NONE);
}

#[test]
fn seldom_undercounts_a_loop_of_words_in_any_language() {
    let words = PROSE.iter().flat_map(|(_, prose)| prose.split_inclusive(' '));
    let words: Vec<&str> = words.filter(|word| word.ends_with(' ') && word.len() <= 10).collect();
    let undercounted = outside(0.95..=f64::MAX, loops(10, &words, 3, 1000));
    assert!(undercounted.len() < 10, "{undercounted:?}");
}

#[test]
fn parts_add_up_to_the_whole() {
    let text: String = PROSE.iter().flat_map(|&(_, text)| [text, MINIFIED_SCRIPT]).collect();
    let whole = estimate(&text);
    for (cut, _) in text.char_indices().step_by(37) {
        let (head, tail) = text.split_at(cut);
        assert!((estimate(head) + estimate(tail)).abs_diff(whole) <= 3, "cut at {cut}");
    }
}
