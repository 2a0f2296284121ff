//! Recall and search, by words and by meaning.

use std::fs::File;
use std::time::{Duration, SystemTime};

use stell_memory::Embedding;

use crate::{Scene, texts};

const NOTES: [&str; 10] = [
    "Deploys go through the zebra pipeline, and you should not skip it.",
    "The résumé parser is kept in another repository.",
    "数据库迁移必须先在预发布环境运行。",
    "用户养了一只猫，名字是团子。",
    "我们的接口请求都要带上租户编号，这个不可以省略。",
    "前端用pnpm安装依赖。",
    "デプロイは金曜日にしないでください。",
    "ログの保存期間は三十日です。",
    "배포는 화요일에만 합니다.",
    "데이터베이스 백업은 매일 밤에 실행됩니다.",
];

#[cfg(test)]
fn stocked() -> Scene {
    let scene = Scene::new();
    for (number, note) in NOTES.iter().enumerate() {
        scene.write(&format!("{}/{number}.md", ["user", "project"][number % 2]), note);
    }
    scene
}

#[test]
fn a_prompt_recalls_the_memory_that_it_is_about_and_no_other() {
    let scene = stocked();
    for (prompt, note) in [
        ("How should I be deploying this?", 0),
        ("where is the RESUME thing", 1),
        ("re\u{301}sume\u{301}", 1),
        ("迁移", 2),
        ("数据库", 2),
        ("请问我应该怎么做数据库的迁移？", 2),
        ("猫", 3),
        ("我的猫叫什么？", 3),
        ("请求", 4),
        ("ｐｎｐｍ", 5),
        ("帮我安装一下lodash", 5),
        ("デプロイの方法を教えてください", 6),
        ("保存期間はどのくらいですか", 7),
        ("배포를 어떻게 하나요?", 8),
        ("백업", 9),
    ] {
        assert_eq!(scene.recall(prompt), [NOTES[note]], "{prompt}");
    }
}

#[test]
fn common_words_recall_nothing_but_can_be_searched_for() {
    let scene = stocked();
    for prompt in
        ["", "OK, you should go through it", "这个可以吗？我们继续吧", "してください", "합니다"]
    {
        assert!(scene.recall(prompt).is_empty(), "{prompt}");
    }
    for (query, note) in [("through", 0), ("我们", 4), ("ください", 6)] {
        assert_eq!(texts(scene.library.search(query, None, 9).unwrap().items), [NOTES[note]]);
    }
}

#[test]
fn a_query_is_text_and_never_syntax() {
    let scene = stocked();
    for query in ["\"zebra", "zebra NOT pipeline", "terms:zebra*", "NEAR(zebra", "zebra\0 ⓐ ा ^ー"]
    {
        assert_eq!(scene.recall(query), [NOTES[0]], "{query}");
    }
}

#[test]
fn a_request_is_heard_after_a_long_paste() {
    let paste: String = (0..5000).map(|n| format!("frame{n} ")).collect();
    assert_eq!(stocked().recall(&format!("{paste} Is it the pipeline?")), [NOTES[0]]);
}

#[test]
fn at_most_five_are_recalled_and_of_equals_the_newest() {
    let scene = Scene::new();
    for age in [4, 0, 6, 2, 5, 1, 3] {
        let file = format!("project/{age}.md");
        scene.write(&file, format!("Release {age}"));
        let written = SystemTime::now() - Duration::from_secs(age * 30 * 86_400);
        File::open(scene.path(&file)).unwrap().set_modified(written).unwrap();
    }
    assert_eq!(scene.recall("release"), [0, 1, 2, 3, 4].map(|age| format!("Release {age}")));
}

#[test]
fn a_word_that_most_memories_hold_recalls_none() {
    let scene = Scene::new();
    (0..60).for_each(|n| scene.write(&format!("project/{n}.md"), format!("Service s{n} is slow.")));
    assert!(scene.recall("the service").is_empty());
    assert_eq!(scene.recall("the service s7"), ["Service s7 is slow."]);
    assert_eq!(scene.library.search("service", None, 99).unwrap().items.len(), 60);
}

#[test]
fn meaning_finds_what_shares_no_word_whatever_the_models_usual_likeness() {
    for shared in [0.0, 2.0] {
        let scene = stocked();
        let axis = |at: usize| {
            let mut vector = [0.0; 12];
            (vector[at], vector[11]) = (1.0, shared);
            Embedding::new("m", &vector)
        };
        let embed = |memory: stell_memory::Memory| {
            let vector = axis(NOTES.iter().position(|note| *note == memory.text).unwrap());
            (memory, vector)
        };
        let lacking = scene.library.unembedded("m", 99).unwrap();
        scene.library.put_embeddings(&Vec::from_iter(lacking.into_iter().map(embed))).unwrap();
        let recall = |prompt, at| texts(scene.library.recall(prompt, Some(&axis(at))).unwrap());
        assert_eq!(recall("kitten", 3), [NOTES[3]]);
        assert_eq!(recall("zebra kitten", 3), [NOTES[0], NOTES[3]]);
        assert!(recall("weather", 10).is_empty());

        scene.write("project/3.md", "A dog.");
        assert!(recall("kitten", 3).is_empty());
        assert_eq!(texts(scene.library.unembedded("m", 99).unwrap()), ["A dog."]);
        assert_eq!(scene.library.unembedded("another", 7).unwrap().len(), 7);
    }
}
