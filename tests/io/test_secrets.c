/* What is masked in a command, and what must stay because it tells runs apart. */
#include "support/support.h"

#include "io/secrets.h"
#include "io/shell.h"

/* Made up, and joined to a token's prefix only at run time. */
#define RANDOM "Made0Up1For2This3Test4Only5x"

/* `text` with each § replaced by `value`. */
static char *fill(const char *text, const char *value) {
    static char rooms[2][1024];
    static int turn;
    char *room = rooms[turn ^= 1], *out = room;
    for (const char *mark; (mark = strstr(text, "§")); text = mark + strlen("§"))
        out += sprintf(out, "%.*s%s", (int)(mark - text), text, value);
    memcpy(out, text, strlen(text) + 1);
    return room;
}

/* Tabs part the words. */
static char *mask_command(const char *command) {
    static char result[1024];
    char copy[1024], *rest = copy;
    const char *words[32] = {0};
    snprintf(copy, sizeof copy, "%s", command);
    for (int i = 0; rest; i++)
        words[i] = strsep(&rest, "\t");
    char **masked = pace_mask_words(words);
    for (int i = 0, length = 0; masked[i]; i++)
        length += sprintf(result + length, "%s%s", i ? "\t" : "", masked[i]);
    pace_words_free(masked);
    return result;
}

static void assert_masks(const char *const *commands, size_t count, const char *secret) {
    for (size_t i = 0; i < count; i++) {
        const char *expected = fill(commands[i], PACE_MASK);
        assert_string_equal(mask_command(fill(commands[i], secret)), expected);
        assert_string_equal(mask_command(expected), expected);
    }
}

static void a_name_makes_any_value_a_secret(void **state) {
    (void)state;
    static const char *const commands[] = {
        "env\tHF_TOKEN=§\tPGPASSWORD=§\tWANDB_API_KEY=§\tAWS_ACCESS_KEY_ID=§\tpython\t--lr\t1",
        "x\t--token\t§\t--api-key\t§\t--password=§\t--client_secret\t§\t-apiKey\t§\t--db-pass\t§",
        "x\twandb.api_key=§\t+db.password=§\t++hub.token=§\tdb={user:me,password:§,port:5}",
        "x\t--config\t{\"lr\": 1, \"api_key\": \"§\", \"hub\": {\"token\":\"§\"}, \"n\": 2}",
        "sbatch\t--export=ALL,HF_TOKEN=§,LR=1\t--set\ttoken=§,lr=1",
        "curl\t-H\tAuthorization: Bearer §\t-H\tX-Api-Key: §\t--header=Authorization: Basic §",
        "x\thttps://host/a?file=b&token=§&v=2\tServer=a;Password=§;Port=1",
        "x\thttps://b.s3.amazonaws.com/a?versionId=7&X-Amz-Date=§&X-Amz-Signature=§",
        "x\thttps://a.blob.core.windows.net/b?sv=2&se=§&sig=§\thttps://hooks.slack.com/services/§",
        "docker\tlogin\t-u\tme\t-p\t§\thost\t-p\t80",
        "sshpass\t-p\t§\tssh\t-p\t22\thost",
        "redis-cli\t-a\t§\tget\t-a\tb",
        "x\t--opts\tLR\t1\tpassword\t§\tN\t2\t--password-prod\t§",
        "x\tDB.PASSWORD\t§\tSOLVER.LR\t1\t--webhook-url\t§",
        "x\thttps://api.telegram.org/bot§\thttps://www.dropbox.com/a.zip?rlkey=§&dl=1",
        "sh\t-c\techo § | docker login -u me --password-stdin; printf %s §|wandb login",
        "mysql\t-u\tme\t-p§\tdb",
        "sh\t-c\tHF_TOKEN=§ python a.py --lr 1 --api-key § && export A_SECRET=§; b --token=§|c",
        "sh\t-c\tpython a.py --password \\\n  § --lr 1",
        "sh\t-c\tcurl -H 'Authorization: token §' -d \"{\\\"password\\\": \\\"§\\\"}\" url",
        "ssh\thost\tHF_TOKEN=§ python a.py --lr 1",
        "ssh\thost\tbash -c \"HF_TOKEN=§ python a.py\" && env 'PASSWORD=§' b",
        "python\t-c\trun(['a', '--token', '§']); b = {'secret': '§'}",
        "x\t--args\t--token=§ --lr 1"};
    assert_masks(commands, PACE_COUNT(commands), "abc");
    assert_masks(commands, PACE_COUNT(commands), "x9/Y+z");
    assert_masks(commands, PACE_COUNT(commands), RANDOM);
}

static void a_secret_may_hold_any_character(void **state) {
    (void)state;
    static const char *const commands[] = {"x\t--password\t§\t--lr\t1", "x\t--password=§\ty",
                                           "env\tDB_PASSWORD=§\tx", "x\tdb.password=§",
                                           "x\t-H\tCookie: §"};
    static const char *const secrets[] = {"two words", "a;b&c|d", "it's",     "a\"b",
                                          "$ecret!",   "(a,b",    "pässwört", "\"a\"b"};
    for (size_t i = 0; i < PACE_COUNT(secrets); i++)
        assert_masks(commands, PACE_COUNT(commands), secrets[i]);

    static const char *const scripts[] = {"sh\t-c\tx --password § --lr 1", "sh\t-c\tA_TOKEN=§ x",
                                          "python\t-c\tlogin(token=§, n=1)",
                                          "python\t-c\tos.environ['HF_TOKEN'] = §; f()"};
    static const char *const quoted[] = {"'a b'", "\"a\\\"; b\"", "'it'\\''s'", "a\\ b", "abc"};
    for (size_t i = 0; i < PACE_COUNT(quoted); i++)
        assert_masks(scripts, PACE_COUNT(scripts), quoted[i]);
}

static void a_user_and_password_go_from_any_address(void **state) {
    (void)state;
    static const char *const commands[] = {
        "x\thttps://§@host/a.git@v1",
        "x\t--db=postgresql+psycopg://§@host:5432/db",
        "x\ts3://§@bucket/a",
        "env\thttps_proxy=http://§@10.0.0.1:3128\tx",
        "curl\t-u\t§\turl",
        "x\t--user\t§\t--login=§",
        "sh\t-c\tpip install 'git+https://§@host/a' && curl --user § url"};
    static const char *const logins[] = {"me:abc", ":abc", "me:a@b", "me:a/b", "me%40x.org:1a"};
    for (size_t i = 0; i < PACE_COUNT(logins); i++)
        assert_masks(commands, PACE_COUNT(commands), logins[i]);
    assert_masks((const char *[]){"env\thttp_proxy=§@proxy:3128"}, 1, "me:abc");
    assert_masks((const char *[]){"x\t--db\t§@host:1521/orcl"}, 1, "me/abc");
    assert_masks((const char *[]){"x\thttps://§@host"}, 1, "me:it's");
    assert_masks((const char *[]){"git\tclone\thttps://§@host/a"}, 1, "abc");
}

static void a_token_is_known_by_its_form(void **state) {
    (void)state;
    static const char *const anywhere[] = {"x\t§\t-k\t§", "sh\t-c\techo '§' | x --a=§,b",
                                           "run-§/x"};
    static const char *const starts[] = {"hf_",     "sk-",  "sk-proj-a_", "ghp_", "glpat-",
                                         "xoxb-1-", "AKIA", "eyJa.b.",    "xai-"};
    char token[128];
    for (size_t i = 0; i < PACE_COUNT(starts); i++) {
        snprintf(token, sizeof token, "%s%s", starts[i], RANDOM);
        assert_masks(anywhere, PACE_COUNT(anywhere), token);
    }
    snprintf(token, sizeof token, "-----BEGIN %s KEY-----\nabc\n-----END %s KEY-----", "PRIVATE",
             "PRIVATE");
    assert_masks(anywhere, PACE_COUNT(anywhere), token);

    static const char *const doubtful[] = {"x\t--key\t§\tHF_TOKEN_READ=§\tMY_KEY=§",
                                           "wandb\tlogin\t§",
                                           "x\t--wandb\t§\thttps://host/a?code=§&b=1",
                                           "sh\t-c\taws configure set aws_secret_access_key §"};
    assert_masks(doubtful, PACE_COUNT(doubtful), RANDOM);
    assert_masks(doubtful, PACE_COUNT(doubtful), "01234567-89ab-cdef-0123-456789abcdef");
}

static void what_tells_runs_apart_stays(void **state) {
    (void)state;
    static const char *const commands[] = {
        "x\t--max-tokens\t512\t--tokenizer\tbert\t--keyframes\t3\t--sort-key\tloss\t--key\tloss",
        "x\t--revision\t§\t§\t--cache-key\t§\t--out\thf_bert-§",
        "x\t--ssh-key\tid_rsa\t--private-key\t~/.ssh/id\t--api-key\tkeys/a.txt\t--password-file=b",
        "env\tGOOGLE_APPLICATION_CREDENTIALS=/etc/gcp/a\tPWD=/home/me\tHF_TOKEN_PATH=t\tx",
        "env\tTOKENIZERS_PARALLELISM=false\tHF_TOKEN=\tMAX_NEW_TOKENS=64\tKEY_DIM=64\tx",
        "x\t--eos-token\t</s>\t--pad_token=[PAD]\t--instance_token\tsks\t--token-budget\t20B",
        "x\t--token\t512\t--pass\t2\t--forward-pass\tfp16\t--token\t<eos>\t--eos_token_id=50256",
        "x\t--pass\tforward\t--pass=bwd\t--pool-token\tcls\t--train-token\t1e9\t--token=32k",
        "x\t--use_auth_token\tdata\t--token\t--lr\t1\t--password\t-v\ttoken=False\t--author\tme",
        "x\t--monkey\ta\t--bypass\tb\t--keys\ta,b\t--secret-size\t32\t--key\tresnet50finetuned",
        "docker\trun\t-e\tHF_TOKEN\t-u\t1000:1000\t-p\t80:80\t-v\t/a/secret:/b\tmy-token:latest",
        "x\tssh://git@host/a\tgit@host:a/b\tgit+https://host:8443/a@v1\tabfss://data@account/a",
        "x\tdocker://ubuntu:22.04@sha256:§\thf://datasets/a@main\thttp://[::1]:80/a@b",
        "x\thttps://host/a?policy=b&key=c\thf_transfer\thf_DistilBert\tsk-learn-baseline-for-all",
        "x\t--config\t{\"max_tokens\": 5, \"key\": \"text\", \"auth\": {\"user\": \"me\"}}",
        "sh\t-c\tx --token $HF_TOKEN --api-key \"${KEY}\" --password $(cat a) --lr 1",
        "docker\trun\t--user\t1000:1000\t--user=$(id -u):$(id -g)\t--user\tme\ta/b@sha256:§",
        "x\t--opts\tMODEL.CLS_TOKEN\tavg\tDATA.KEY\ttext\t--wandb\tonline\t--code\t§\t-a\tb",
        "sh\t-c\techo 0.1 | python login.py; echo $PW | docker login; echo a; x login",
        "sh\t-c\t[ $token == a ]",
        "sh\t-c\tHF_TOKEN= x --password\tname",
        "x\tapi_key=${oc.env:KEY}\t--token\t{token}"};
    for (size_t i = 0; i < PACE_COUNT(commands); i++) {
        const char *command = fill(commands[i], "3f2a9c1d5e7b8a604c1f2e3d4b5a69788796a5b4");
        assert_string_equal(mask_command(command), command);
    }
}

static void a_line_splits_into_the_words_that_were_joined(void **state) {
    (void)state;
    const char *const words[] = {"a", "", "it's", "b c", "\\", "*", "k=***", NULL};
    char *line = pace_shell_join(words), **split = pace_shell_split(line);
    assert_string_equal(line, "a '' 'it'\\''s' 'b c' '\\' '*' k=***");
    for (size_t i = 0; words[i]; i++)
        assert_string_equal(split[i], words[i]);
    assert_null(split[PACE_COUNT(words) - 1]);
    free(line);
    free(split);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_makes_any_value_a_secret),
        cmocka_unit_test(a_secret_may_hold_any_character),
        cmocka_unit_test(a_user_and_password_go_from_any_address),
        cmocka_unit_test(a_token_is_known_by_its_form),
        cmocka_unit_test(what_tells_runs_apart_stays),
        cmocka_unit_test(a_line_splits_into_the_words_that_were_joined),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
