#include "support/support.h"

#include "data/texts/texts.h"
#include "support/notes.h"

static heard_notes heard;
static pace_error error;

static pace_status load(pace_texts *texts, const char *content, pace_texts_request request) {
    request.path = content ? write_text("t.csv", content) : request.path;
    request.monitor = listen_for_notes(&heard);
    return pace_texts_load(texts, &request, &error);
}

/* Rows as "text+text=class|", for comparing whole files at a glance. */
static void assert_reads(const char *content, pace_texts_request request, const char *expected) {
    pace_texts texts;
    require(load(&texts, content, request) == PACE_OK, "%s\nin: %s", error.message, content);
    char found[2048] = "";
    FILE *stream = fmemopen(found, sizeof found, "w");
    for (int64_t row = 0; row < texts.count; row++) {
        for (int i = 0; i < texts.width; i++) {
            const pace_cell cell = texts.cells[row * texts.width + i];
            fprintf(stream, "%s%.*s", i ? "+" : "", (int)cell.length, cell.text);
        }
        fputs(texts.blank && texts.blank[row] ? "(blank)" : "", stream);
        fprintf(stream, "%s%s|", texts.labels ? "=" : "",
                texts.labels ? texts.classes[texts.labels[row]] : "");
    }
    fclose(stream);
    pace_texts_free(&texts);
    assert_string_equal(found, expected);
}

static void assert_refused(const char *content, pace_texts_request request, const char *part) {
    pace_texts texts;
    require(load(&texts, content, request) != PACE_OK, "this loads: %s",
            content ? content : request.path);
    assert_contains(error.message, part);
    assert_true(texts.count == 0 && !texts.cells);
}

static const pace_texts_request plain = {0}, to_predict = {.unlabelled = true};

static void usual_layouts_need_no_flags(void **state) {
    (void)state;
    static const char *const files[] = {
        "text,label\nA fine film,1\nA dull film,0\n",
        "Label;Review Text\r\n1;A fine film\r\n0;A dull film\r\n",
        "A fine film\t1\nA dull film\t0\n",
        "1,A fine film\n0,A dull film\n",
        ",text,label\n0,A fine film,1.0\n1,A dull film,0.0\n",
        "Survey\n\nid,by,comment,class\n7,Ann Lee,A fine film,1\n9,Bo Yu,A dull film,0\n",
        "text,label,label_text\nA fine film,1,good\nA dull film,0,bad\n",
        "user_sentiment,sentiment_confidence,text\n1,0.6,A fine film\n0,0.7,A dull film\n",
        "Inhalt,Klasse\nA fine film,1\nA dull film,0\n",
        "# text,label\nA fine film,1\nA dull film,0\n",
    };
    for (size_t i = 0; i < PACE_COUNT(files); i++)
        assert_reads(files[i], plain, "A fine film=1|A dull film=0|");
    assert_reads("review,sentiment\n\"Good.\r\n\r\nSay \"\"yes\"\", go\",positive\nBad,negative\n",
                 plain, "Good.\n\nSay \"yes\", go=positive|Bad=negative|");
    assert_contains(heard.text, "columns: text \"review\", label \"sentiment\"\n");
    assert_reads("sentence\tlabel\n\" open , and on\t1\nshut \"\t0\n", plain,
                 "\" open , and on=1|shut \"=0|");
}

static void no_row_is_lost_as_a_header(void **state) {
    (void)state;
    assert_reads("rare,What a long day it was\nham,See you soon\nham,Call me now\n", plain,
                 "What a long day it was=rare|See you soon=ham|Call me now=ham|");
    assert_contains(heard.text, "columns: text 2, label 1 (no header; by content)");
    assert_reads("question,How do I log in\nbug,It crashes\nquestion,Why is that\n", plain,
                 "How do I log in=question|It crashes=bug|Why is that=question|");
    assert_reads("text,label\ntext,a\nmore,b\n", plain, "text=a|more=b|");
    assert_reads("# My reviews\n# of stars was low,0\nA fine film,1\nA dull film,0\n", plain,
                 "# of stars was low=0|A fine film=1|A dull film=0|");
    assert_contains(heard.text, "above line 2 is taken as comments");
}

static void pairs_are_found_among_ids(void **state) {
    (void)state;
    static const char *const files[] = {
        "Quality\t#1 ID\t#2 ID\t#1 String\t#2 String\n1\t70\t71\tHe ran\tHe sped\n0\t21\t22\tI "
        "sat\tIt rained\n",
        "id\tqid1\tqid2\tquestion1\tquestion2\tis_duplicate\n3\t1\t2\tHe ran\tHe "
        "sped\t1\n8\t3\t4\tI sat\tIt rained\t0\n",
        "index\tquestion\tsentence\tlabel\n0\tHe ran\tHe sped\t1\n1\tI sat\tIt rained\t0\n",
        "pairID,sentence1_parse,sentence1,sentence2,label1,gold_label\n1e,(S (NP He) (VP ran)),He "
        "ran,He sped,0,1\n2n,(S (NP I) (VP sat)),I sat,It rained,0,0\n",
        "\"1\",\"He ran\",\"He sped\"\n\"0\",\"I sat\",\"It rained\"\n",
    };
    for (size_t i = 0; i < PACE_COUNT(files); i++)
        assert_reads(files[i], plain, "He ran+He sped=1|I sat+It rained=0|");
    assert_reads(files[2], (pace_texts_request){.text = "Sentence, 2"},
                 "He sped+He ran=1|It rained+I sat=0|");
    assert_contains(heard.text,
                    "text \"sentence\" and \"question\", label \"label\"; left out: \"index\"");
    assert_reads(files[4], (pace_texts_request){.text = "2-3"},
                 "He ran+He sped=1|I sat+It rained=0|");
    assert_refused(files[2], (pace_texts_request){.text = "1-3"}, "one or two columns");
    assert_refused(files[2], (pace_texts_request){.text = "2", .label = "question"},
                   "--text: another option already names column \"question\"");
    assert_refused(files[2], (pace_texts_request){.text = "2,2"}, "--text: it already names");
    assert_refused(files[2], (pace_texts_request){.label = "kind"}, "no column \"kind\"");
}

static void two_readings_ask_for_a_flag(void **state) {
    (void)state;
    const char *two_labels = "text,category,sentiment\nA fine film,art,up\nA dull day,life,down\n";
    assert_refused(two_labels, plain,
                   "\"category\" and \"sentiment\" could both be the label; name one with --label");
    assert_reads(two_labels, (pace_texts_request){.label = "3"}, "A fine film=up|A dull day=down|");
    assert_refused("a,1,It is so\na,0,So it is\na,1,Is it so\na,0,So is it\n", plain, "--label");
    assert_refused(
        "title,summary,body,label\na b,c d,e f,1\ng h,i j,k l,0\n", plain,
        "\"title\", \"summary\", \"body\" could each be the text; name one or two with --text");
    assert_refused("title,story,label\nUp,He ran a long way home,1\nDown,She sat there all day,0\n",
                   plain, "\"title\" and \"story\" could both be the text");
    assert_refused("Autor,Inhalt,Klasse\nAnn Lee,Sehr gut,1\nBo Yu,Sehr schlecht,0\n", plain,
                   "--text");
    assert_refused("A fine film\nA dull film\n", plain, "has one column");
    assert_refused("text,label\nfine,1\ndull, and long,0\nbad,0\n", plain, "t.csv:3: the row");
}

static void assert_classes(const char *content, const char *expected) {
    pace_texts texts;
    assert_ok(load(&texts, content, plain));
    assert_contains(heard.text, expected);
    pace_texts_free(&texts);
}

static void classes_have_one_order(void **state) {
    (void)state;
    assert_classes("text,label\na,10\nb,1.0\nc,-2\nd,01\ne,1\nf,9\ng,-0\nh,0\n",
                   "8 in 5 classes: \"-2\" (1), \"0\" (2), \"1\" (3), \"9\" (1), \"10\" (1)");
    assert_classes("text,label\na,1\nb,1.0\nc,other\nd,1.10\ne,1.1\n",
                   "4 classes: \"1\" (2), \"1.1\" (1), \"1.10\" (1), \"other\" (1)");
    assert_classes("text;label\na;1,50\nb;0,5\nc;1.5\nd;,5\n", "\"0.5\" (2), \"1.5\" (2)");
    assert_classes("text,label\na,none\nb,9\nc,10\nd,few\ne,9\n",
                   "\"10\" (1), \"9\" (2), \"few\" (1), \"none\" (1)");
    assert_classes("text,label\na,caf\xC3\xA9\nb,cafe\xCC\x81\nc,!\n",
                   "\"!\" (1), \"caf\xC3\xA9\" (2)");
}

static void bad_labels_are_located(void **state) {
    (void)state;
    assert_refused("text,label\n\"a\nb\",1\nc,\n", plain,
                   "t.csv:4: column \"label\" is blank in 1 of 2 rows");
    assert_refused("text,label\na,1\nb,NaN\nc,0\n", plain,
                   "t.csv:3: column \"label\" is \"NaN\" in 1 of 3 rows");
    assert_refused("text,label\na,1\nb,1.0\n", plain,
                   "t.csv:2: column \"label\": \"1\" is the only label");
    assert_refused("text,label\na,k1\nb,k2\nc,k3\nd,k4\ne,k5\n", plain, "look like ids");
    assert_refused("text,score\na,5\nb,3.8\nc,0.25\n", plain,
                   "t.csv:3: column \"score\": \"3.8\" is one of 3 different labels in 3 rows, "
                   "which look like real numbers");
    assert_reads("text,label\na,1\n,0\n\"\",1\n", plain, "a=1|=0|=1|");
    assert_contains(heard.text, "kept 2 empty texts, the first at line 3");
}

static const char *around_many_rows(const char *above, const char *below) {
    FILE *file = fopen("many.csv", "w");
    require(file, "writing many.csv");
    fputs(above, file);
    for (int i = 0; i < 30; i++)
        fprintf(file, "This is text %d,%d\n", i, i % 2);
    fputs(below, file);
    fclose(file);
    return "many.csv";
}

static void stray_rows_are_pointed_out(void **state) {
    (void)state;
    pace_texts texts;
    pace_texts_request request = {.path = around_many_rows("What did you think?,Note\n", "")};
    assert_refused(NULL, request,
                   "many.csv:1: column 2: \"Note\" is the only label that is no number");
    request.label = "note";
    assert_ok(load(&texts, NULL, request));
    assert_int_equal(texts.count, 30);
    pace_texts_free(&texts);

    request = (pace_texts_request){.path = around_many_rows("text,label\n", "Total,15\n")};
    assert_ok(load(&texts, NULL, request));
    assert_contains(heard.text, "1 class has only one row, the first \"15\" at line 32");
    pace_texts_free(&texts);
    assert_refused("text,label\na,x\ntext,label\nb,y\n", plain,
                   "t.csv:3: column \"label\": \"label\" is the header again");
    assert_classes("text,label\na,good\nb,bad\nc,Good.\n",
                   "\"Good.\" and \"good\" are two classes");
    assert_reads("Given,Found\ntext,label\na,1\nb,0\n", plain, "a=1|b=0|");
    assert_reads("Given,Found\ntext,label\na,x\nb,y\n", plain, "a=x|b=y|");
}

/* Forty rows, whose second column has `values` values. The label follows from it, or not at all. */
static pace_status load_beside(const char *header, int values, bool tells, const char *text) {
    FILE *file = fopen("beside.csv", "w");
    require(file, "writing beside.csv");
    fputs(header, file);
    for (int i = 0; i < 40; i++)
        fprintf(file, "text%d,a sentence that is long enough for a text: %d,%d\n", i, i % values,
                (tells ? i : i / values) % 2);
    fclose(file);
    pace_texts texts;
    const pace_status status = load(&texts, NULL, (pace_texts_request){"beside.csv", text});
    pace_texts_free(&texts);
    return status;
}

static void a_column_that_gives_the_label_away_needs_a_flag(void **state) {
    (void)state;
    static const char fault[] = "column \"summary\" alone gives the label away";
    assert_fails(load_beside("text,summary,label\n", 20, true, NULL), PACE_ERROR_INPUT, fault);
    assert_fails(load_beside("Inhalt,summary,label\n", 4, true, NULL), PACE_ERROR_INPUT, fault);
    assert_ok(load_beside("text,summary,label\n", 20, true, "text,summary"));
    assert_ok(load_beside("text,summary,label\n", 20, false, NULL));
    assert_ok(load_beside("text,summary,label\n", 40, true, NULL));
    assert_ok(load_beside("id,summary,label\n", 20, true, NULL)); /* mere duplicates */
}

static void labels_that_count_upwards_are_where_training_had_them(void **state) {
    (void)state;
    pace_texts training;
    assert_ok(load(&training, "3,a b,c d\n1,e f,g h\n2,i j,k l\n1,m n,o p\n", plain));
    assert_reads("1,a b,c d\n2,e f,g h\n3,i j,k l\n", (pace_texts_request){.like = &training},
                 "a b+c d=1|e f+g h=2|i j+k l=3|");
    assert_reads("1,,a b,c d\n2,,e f,g h\n3,,i j,k l\n", (pace_texts_request){.like = &training},
                 "a b+c d=1|e f+g h=2|i j+k l=3|");
    pace_texts_free(&training);
}

/* A row for each of the labels, which slashes separate, three times over. */
static const char *with_labels(const char *labels) {
    FILE *file = fopen("labels.tsv", "w");
    require(file, "writing labels.tsv");
    fputs("text\tlabel\n", file);
    for (int round = 0; round < 3; round++)
        for (const char *at = labels; *at; at += strcspn(at, "/"), at += *at == '/')
            fprintf(file, "a text\t%.*s\n", (int)strcspn(at, "/"), at);
    fclose(file);
    return "labels.tsv";
}

static void assert_loads(pace_texts_request request, const char *note) {
    pace_texts texts;
    require(load(&texts, NULL, request) == PACE_OK, "%s", error.message);
    assert_contains(heard.text, note);
    pace_texts_free(&texts);
}

static void marks_for_no_label_need_a_flag(void **state) {
    (void)state;
    static const char *const marked[] = {"0/1/2/-1",     "1/2/-1.0",  "0/1/-100",   "a/b/Unknown",
                                         "0/1/?",        "a/b/-",     "a/b/-1",     "0/1/None",
                                         "a/b/no label", "-1/0/1/NA", "a/b/#NAME?", "0/1/2/\u22121",
                                         "0/1/2/-1e0"};
    for (size_t i = 0; i < PACE_COUNT(marked); i++) {
        const char *path = with_labels(marked[i]);
        assert_refused(NULL, (pace_texts_request){path},
                       "--skip-blank, or keep them as a class with --as-written");
        assert_loads((pace_texts_request){path, .skip_blank = true}, "left out 3 of");
        assert_loads((pace_texts_request){path, .as_written = true}, "classes:");
    }
    static const char *const whole[] = {"-1/1",  "-1/0/1",   "-2/-1/0/1/2",  "-1/0",
                                        "+/-/o", "a/b/none", "known/unknown"};
    for (size_t i = 0; i < PACE_COUNT(whole); i++)
        assert_loads((pace_texts_request){with_labels(whole[i])}, "classes:");

    assert_refused(NULL, (pace_texts_request){around_many_rows("text,label\n", "Text,about 1\n")},
                   "\"about 1\" in 1 of 31 rows");

    assert_refused("text,label\na,-1\nb,-1\nc,-1\nd,spam\ne,ham\n", (pace_texts_request){0},
                   "\"-1\" in 3 of 5 rows");

    const char *mixed = "text,label\na,0\nb,\nc,-1\nd,1\ne,2\n";
    assert_reads(mixed, (pace_texts_request){.skip_blank = true}, "a=0|d=1|e=2|");
    assert_contains(heard.text,
                    "left out 2 of 5 rows, which lack a label (blank in 1, \"-1\" in 1)");
    const pace_texts_request both = {.skip_blank = true, .as_written = true};
    assert_reads(mixed, both, "a=0|c=-1|d=1|e=2|");
    pace_texts training;
    assert_ok(load(&training, mixed, both));
    const char *val = "text,label\na,-1\nb,?\n";
    assert_refused(val, (pace_texts_request){.like = &training}, "add: --skip-blank");
    assert_reads(val, (pace_texts_request){.like = &training, .skip_blank = true}, "a=-1|");
    pace_texts_free(&training);
}

static void lists_of_labels_are_refused(void **state) {
    (void)state;
    static const char *const lists[] = {"1/2/1,2", "toxic/toxic|rude/rude|threat/threat",
                                        "[0]/[1, 4]", "['a b']/['a b', 'c']",
                                        "haze/road/haze road"};
    for (size_t i = 0; i < PACE_COUNT(lists); i++)
        assert_refused(NULL, (pace_texts_request){with_labels(lists[i])}, "several labels");
    assert_loads((pace_texts_request){with_labels(lists[0]), .as_written = true},
                 "\"1\" (3), \"1,2\" (3), \"2\" (3)");
    static const char *const classes[] = {"1/1,5/4,5/5", "Arts/Arts, Culture/Arts, Design",
                                          "good/very good/bad/very bad"};
    for (size_t i = 0; i < PACE_COUNT(classes); i++)
        assert_loads((pace_texts_request){with_labels(classes[i])}, "classes:");
}

/* The first column changes at row `first`, and the second at row `second`. */
static const char *sorted_by(const char *header, int first, int second) {
    FILE *file = fopen("sorted.csv", "w");
    require(file, "writing sorted.csv");
    fputs(header, file);
    for (int i = 0; i < 1500; i++)
        fprintf(file, "%s,%s,This is text %d,%s\n", i < first ? "a" : "b", i < second ? "x" : "z",
                i, i == 7 ? "A rare remark" : "");
    fclose(file);
    return "sorted.csv";
}

static void idle_columns_take_no_role(void **state) {
    (void)state;
    const char *header = "type,class,text,comment\n";
    assert_loads((pace_texts_request){sorted_by(header, 1500, 100)},
                 "text \"text\", label \"class\"");
    assert_loads((pace_texts_request){sorted_by("", 1500, 1200)}, "\"x\" (1,200), \"z\" (300)");
    assert_contains(heard.text, "text 3, label 2");
    assert_loads((pace_texts_request){sorted_by("", 1200, 1500)}, "\"a\" (1,200), \"b\" (300)");
    assert_refused(NULL, (pace_texts_request){sorted_by(header, 1400, 100)}, "add: --label class");
    assert_refused(NULL, (pace_texts_request){sorted_by("", 1400, 1200)}, "add: --label 2");
    assert_reads("gj04\t1\t\tHe ran\ngj04\t0\t*\tRan he\nbc01\t1\t\tI sat\nbc01\t0\t??\tSat I\n",
                 plain, "He ran=1|Ran he=0|I sat=1|Sat I=0|");
}

static void all_questions_come_at_once(void **state) {
    (void)state;
    assert_refused("title,Long Story,class,topic\nUp,He ran a long way home,a,x\n"
                   "Down,She sat there all day,b,x\nOff,It rained all week long,,z\n",
                   plain, "add: --label class --text Long_Story --skip-blank");
}

static void a_validation_file_follows_training(void **state) {
    (void)state;
    pace_texts training, texts;
    assert_ok(load(&training, "left,right,label\na b,c d,2\ne f,g h,10\n",
                   (pace_texts_request){.text = "right,left"}));
    const pace_texts_request like = {.like = &training};
    assert_reads("label,left,right\n10.0,a b,c d\n", like, "c d+a b=10|");
    assert_refused("left,right,label\na b,c d,2\ne f,g h,3\n", like,
                   "t.csv:3: column \"label\": \"3\" is no label of the training file, which has "
                   "\"2\", \"10\"");
    assert_refused("left,right,label\na b,c d,two\n", like, "\"two\" is no label");
    assert_refused("text,label\na b,2\n", like, "reads pairs");
    assert_reads("a b,c d,10\n", like, "c d+a b=10|");
    assert_reads(",a b,c d,10\n", like, "c d+a b=10|");
    assert_reads("a b,c d,,2\ne f,g h,,10\ni j,k l,,10\n", like,
                 "c d+a b=2|g h+e f=10|k l+i j=10|");
    assert_ok(load(&texts, "10,a b,c d\n", like));
    pace_texts_free(&training);
    assert_true(texts.class_count == 2 && texts.labels[0] == 1 && !texts.column_names);
    assert_string_equal(texts.classes[0], "2");
    pace_texts_free(&texts);
}

static void predicting_takes_plain_lines(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"Good, but long\nBad, and short\n", "Good, but long|Bad, and short|"},
        {"It cost 1,000 dollars", "It cost 1,000 dollars|"},
        {"Wow\nSo so\nOne, two; three\n", "Wow|So so|One, two; three|"},
        {"a b c\nd e f\n", "a b c|d e f|"},
        {"Great review\ntext\n42\n7\n", "Great review|text|42|7|"},
        {"# 1 fan\n\"Open, he said\nand shut\"\n", "# 1 fan|\"Open, he said|and shut\"|"},
        {"text\nGood,but long\nBad,and short\n", "Good,but long|Bad,and short|"},
        {"review\n\"\"\n\"Two,\nlines\"\nOne\n", "|Two,\nlines|One|"},
        {",text\n0,Good\n1,Bad\n", "Good|Bad|"},
        {"text,,\nGood,,\nBad,,\n", "Good|Bad|"},
        {"id,text,label\n1,Good,\n2,Bad,very bad indeed\n", "Good|Bad|"},
        {"Inhalt,sentiment\nGut,very good\nSchlecht,very bad\n", "Gut|Schlecht|"},
        {"A fine film,pos\nA dull film,neg\nA long film,neg\n",
         "A fine film|A dull film|A long film|"},
        {"A man eats.\tHe is fed.\nA dog barks.\tIt is loud.\n",
         "A man eats.+He is fed.|A dog barks.+It is loud.|"},
    };
    for (size_t i = 0; i < PACE_COUNT(cases); i++)
        assert_reads(cases[i][0], to_predict, cases[i][1]);
    assert_refused("label\npos\nneg\n", to_predict, "no column looks like the text");
    assert_refused("id\n1\n2\n", to_predict, "no column looks like the text");

    pace_texts layout = {.width = 1};
    const pace_texts_request trained = {.unlabelled = true, .label = "kind", .like = &layout};
    assert_refused("title,text\nA b,C d\n", trained, "name one with --text");
    layout.column_names = (const char *[]){"Blurb"};
    assert_reads("blurb\nA b\n", trained, "A b|");
    assert_reads("text,blurb\nA b,C d\n", trained, "C d|");
}

static void predicting_keeps_blank_rows(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"\nOne\n \nTwo\n\n", "(blank)|One|(blank)|Two|(blank)|"},
        {"\ntext\r\n\r\nOne\r\n\"\"\r\n", "(blank)|One||"},
        {"Survey\n\ntext,shop\n,\nOne,a\n\n,b\nTwo,b\n,", "(blank)|One|(blank)||Two|(blank)|"},
        {"# by Ann\n\t\nA fine film\t1\nA dull film\t0\n", "(blank)|A fine film|A dull film|"},
    };
    for (size_t i = 0; i < PACE_COUNT(cases); i++)
        assert_reads(cases[i][0], to_predict, cases[i][1]);
    assert_reads("text,label\n\nOne,1\n,\nTwo,0\n", plain, "One=1|Two=0|");
}

static void public_sets_load_whole(void **state) {
    (void)state;
    static const struct {
        const char *name;
        int64_t count, width, classes;
    } sets[] = {{"text/sst2/train.tsv", 67349, 1, 2},
                {"text/sst2/dev.tsv", 872, 1, 2},
                {"text/ag_news/test.csv", 7600, 2, 4}};
    for (size_t i = 0; i < 2 * PACE_COUNT(sets); i++) {
        const pace_texts_request request = {.path = public_data(sets[i / 2].name),
                                            .unlabelled = i % 2};
        if (!request.path)
            skip();
        pace_texts texts;
        assert_ok(load(&texts, NULL, request));
        assert_int_equal(texts.count, sets[i / 2].count);
        assert_int_equal(texts.width, sets[i / 2].width);
        assert_int_equal(texts.class_count, request.unlabelled ? 0 : sets[i / 2].classes);
        assert_int_equal(strlen(texts.sha256), 64);
        pace_texts_free(&texts);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(usual_layouts_need_no_flags),
        cmocka_unit_test(no_row_is_lost_as_a_header),
        cmocka_unit_test(pairs_are_found_among_ids),
        cmocka_unit_test(two_readings_ask_for_a_flag),
        cmocka_unit_test(classes_have_one_order),
        cmocka_unit_test(bad_labels_are_located),
        cmocka_unit_test(stray_rows_are_pointed_out),
        cmocka_unit_test(a_column_that_gives_the_label_away_needs_a_flag),
        cmocka_unit_test(labels_that_count_upwards_are_where_training_had_them),
        cmocka_unit_test(marks_for_no_label_need_a_flag),
        cmocka_unit_test(lists_of_labels_are_refused),
        cmocka_unit_test(idle_columns_take_no_role),
        cmocka_unit_test(all_questions_come_at_once),
        cmocka_unit_test(a_validation_file_follows_training),
        cmocka_unit_test(predicting_takes_plain_lines),
        cmocka_unit_test(predicting_keeps_blank_rows),
        cmocka_unit_test(public_sets_load_whole),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
