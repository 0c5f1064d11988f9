/* The records of hyperfine, Transformers' Trainer, Slurm, W&B and MLflow, in their layouts. */
#include "support/comparing.h"

#include <stdio.h>

static const pace_compare_options usual;

static const json_t *row_of(const json_t *report, const char *label) {
    return entry_of(report, "rows", label, NULL);
}

#define HYPERFINE_HEADER "command,mean,stddev,median,user,system,min,max"

static void reads_each_run_of_hyperfine(void **state) {
    (void)state;
    write_quoted(
        "scan/box.json",
        "{'results': [{'command': 'fit', 'mean': 2, 'times': [1, 3, 0.1], 'exit_codes': "
        "[0, 0, null], 'parameters': {'n': '1'}}, {'command': 'fit', 'mean': 0.5, 'times': "
        "[0.5], 'exit_codes': [1], 'parameters': {'n': '2'}}]}");
    write_text("scan/box.csv",
               HYPERFINE_HEADER ",parameter_n\nfit,7,0,6,5,4,3,9,1\nfit,8,0,6,5,4,3,9,2\n");
    const json_t *report = compared(LIST("scan"), usual);
    assert_int_equal(count_of(report, "rows"), 2);
    assert_field(row_of(report, "box, n 1"), "seconds", 2, 0);
    assert_field(row_of(report, "box, n 1"), "failed", 1, 0);
    assert_text(row_of(report, "box, n 2"), "status", "failed");
    assert_field(row_of(compared(LIST("scan/box.csv"), usual), "box, n 2"), "seconds", 8, 0);
}

static void names_systems_after_their_files(void **state) {
    (void)state;
    write_text("two/slow/out.csv", HYPERFINE_HEADER "\nfit,0.2,0,6,5,4,3,9\nTotal,0.2,,,,,,\n");
    write_quoted("two/fast/out.json", "{'results': [{'command': 'fit', 'mean': 0.1}]}");
    assert_field(row_of(compared(LIST("two"), usual), "fast/out"), "speedup", 2, 1e-9);
    const json_t *report = compared(LIST("old=two/slow", "two/fast"), usual);
    assert_field(row_of(report, "old"), "seconds", 0.2, 0);
    assert_field(row_of(report, "out"), "seconds", 0.1, 0);
}

/* A plan of 1,000 steps, of which `steps` were done. */
static void write_state(const char *folder, int steps, const char *summary) {
    char path[128];
    snprintf(path, sizeof path, "%s/trainer_state.json", folder);
    write_quoted(
        path,
        "{'global_step': %d, 'max_steps': 1000, 'log_history': [{'loss': 2.0, 'grad_norm': "
        "NaN, 'step': %d}, {'eval_loss': 1, 'eval_accuracy': 0.75, 'step': %d}, {'step': "
        "%d%s}]}",
        steps, steps, steps, steps, summary);
}

#define SUMMARY(seconds, samples, steps, loss) \
    ", 'train_runtime': " #seconds ", 'train_samples_per_second': " #samples \
    ", 'train_steps_per_second': " #steps ", 'train_loss': " #loss

static void reads_a_trainers_state_once(void **state) {
    (void)state;
    write_state("hf/a100", 1000, SUMMARY(700.0, 45.714, 1.429, 2.0));
    write_state("hf/a100/checkpoint-500", 500, "");
    write_state("hf/a100/checkpoint-1000", 1000, "");
    write_state("hf/cpu", 1000, SUMMARY(91000.0, 0.352, 0.011, 2.0)); /* 32,032 samples */
    write_state("hf/t4/checkpoint-200", 200, ", 'train_runtime': 5.0");
    write_state("hf/t4/checkpoint-400", 400, ", 'train_runtime': 9.0");
    const char *const configs[] = {"hf/a100/config.json", "hf/cpu/config.json",
                                   "hf/t4/checkpoint-400/config.json"};
    for (size_t i = 0; i < PACE_COUNT(configs); i++)
        write_quoted(configs[i], "{'model_type': 'bert'}");
    const json_t *report = compared(LIST("hf"), usual);
    assert_int_equal(count_of(report, "workloads"), 1);
    assert_int_equal(count_of(report, "skipped"), 0);
    const json_t *fast = entry_of(report, "rows", "a100", "bert");
    assert_field(fast, "runs", 1, 0);
    assert_field(fast, "seconds", 700, 0);
    assert_field(fast, "speedup", 130, 1e-9);
    assert_field(fast, "samples_per_second", 45.714, 0);
    assert_field(fast, "quality", 0.75, 0);
    assert_field(row_of(report, "t4"), "runs", 1, 0);
    assert_text(row_of(report, "t4"), "status", "failed");
    write_text("p.csv", "system,dollars_per_hour\na100,3.6\n");
    fast = row_of(compared(LIST("hf"), (pace_compare_options){.prices = "p.csv"}), "a100");
    assert_field(fast, "dollars", 0.7, 1e-9);
    assert_true(json_is_true(json_object_get(fast, "dollars_omit_startup")));
}

/* Older releases state the speed as if a run had done all the steps that were planned. */
static void ranks_no_part_of_a_training_against_the_whole(void **state) {
    (void)state;
    write_state("parts/whole", 1000, SUMMARY(100.0, 320.0, 10.0, 2.0));
    write_state("parts/resumed", 1000, SUMMARY(25.0, 320.0, 10.0, 2.0));
    write_state("parts/resumed-old", 1000, SUMMARY(25.0, 1280.0, 40.0, 0.5));
    write_state("parts/stopped", 500, SUMMARY(50.0, 320.0, 10.0, 2.0));
    write_state("parts/stopped-old", 500, SUMMARY(50.0, 640.0, 20.0, 2.0));
    write_state("parts/nan", 1000, SUMMARY(90.0, 355.556, 11.111, 2.0) ", 'loss': NaN");
    const json_t *report = compared(LIST("parts"), usual);
    assert_field(entry_of(report, "rows", "whole", "Trainer (32,000 samples)"), "rank", 1, 0);
    assert_field(entry_of(report, "rows", "resumed", "Trainer (8,000 samples)"), "seconds", 25, 0);
    assert_field(entry_of(report, "rows", "stopped-old", "Trainer (16,000 samples)"),
                 "samples_per_second", 320, 0);
    assert_field(entry_of(report, "rows", "stopped", "Trainer (16,000 samples)"), "seconds", 50, 0);
    assert_text(row_of(report, "resumed-old"), "status", "failed");
    assert_text(row_of(report, "nan"), "status", "failed");
}

static const char *const jobs[][6] = {
    {"JobID", "JobName", "Partition", "State", "Elapsed", "AllocTRES"},
    {"7_0", "my bert", "gpu", "COMPLETED", "10-00:00:00",
     "cpu=8,gres/gpu:a100=4,gres/gpu=4,node=1"},
    {"7_0.batch", "batch", "", "COMPLETED", "10-00:00:00", "cpu=8,gres/gpu=4,node=1"},
    {"7_0.0", "watch", "", "CANCELLED", "01:00:00", "cpu=1,node=1"},
    {"7_1", "my bert", "gpu", "COMPLETED", "2-00:00:00", "cpu=8,gres/gpu:a100=4,gres/gpu=4,node=1"},
    {"7_[2-9]", "my bert", "gpu", "PENDING", "00:00:00", ""},
    {"8", "my bert", "big", "COMPLETED", "59:30.500", "gres/gpu=16,gres/gpumem=80G,node=2"},
    {"9", "my bert", "gpu", "COMPLETED", "00:00:40", "gres/gpu:t4=1,node=1"},
    {"9.0", "python", "", "FAILED", "00:00:39", "gres/gpu:t4=1,node=1"},
    {"10", "my bert", "gpu", "REQUEUED", "05:00:00", "gres/gpu:l4=1,node=1"},
    {"10", "my bert", "gpu", "COMPLETED", "00:01:00", "gres/gpu:l4=1,node=1"},
    {"11", "my bert", "gpu", "TIMEOUT", "00:02:00", "gpu:v100:2"},
    {"JobID", "JobName", "Partition", "State", "Elapsed", "AllocTRES"},
    {"8", "my bert", "big", "COMPLETED", "59:30.500", "gres/gpu=16,gres/gpumem=80G,node=2"},
};

/* As sacct does with -P, with -p, and with neither. */
static void write_jobs(int style) {
    char text[4096] = "";
    for (size_t i = 0, length = 0; i < PACE_COUNT(jobs); i++) {
        const char *const *job = jobs[i];
        length += (size_t)snprintf(text + length, sizeof text - length,
                                   style == 0   ? "%s|%s|%s|%s|%s|%s\n"
                                   : style == 1 ? "%s|%s|%s|%s|%s|%s|\n"
                                                : "%-12s %10s %10s %10s %10s %40s \n",
                                   job[0], job[1], job[2], job[3], job[4], job[5]);
        if (style == 2 && *job[0] == 'J')
            length += (size_t)snprintf(text + length, sizeof text - length, "%s\n",
                                       "------------ ---------- ---------- ---------- ---------- "
                                       "---------------------------------------- ");
    }
    write_text("jobs.txt", text);
}

static void reads_slurms_jobs_without_their_steps(void **state) {
    (void)state;
    for (int style = 0; style < 3; style++) {
        write_jobs(style);
        const json_t *report = compared(LIST("jobs.txt"), usual);
        assert_int_equal(count_of(report, "rows"), 5);
        const json_t *array = entry_of(report, "rows", "a100", "my bert");
        assert_field(array, "runs", 2, 0);
        assert_field(array, "chip_hours", 4 * 6 * 24, 1e-9);
        assert_text(array, "chip", "a100");
        assert_field(row_of(report, "big"), "runs", 1, 0);
        assert_field(row_of(report, "big"), "seconds", 3570.5, 0);
        assert_field(row_of(report, "big"), "chips", 16, 0);
        assert_field(row_of(report, "big"), "hosts", 2, 0);
        assert_text(row_of(report, "t4"), "status", "failed");
        assert_text(row_of(report, "l4"), "status", "failed");
        assert_field(row_of(report, "v100"), "chips", 2, 0);
    }
}

static void pools_no_jobs_whose_cells_are_cut_short(void **state) {
    (void)state;
    write_text("cut.txt", "JobID       JobName  Partition      State    Elapsed  AllocTRES \n"
                          "-------- ---------- ---------- ---------- ---------- ---------- \n"
                          "1              bert        gpu  COMPLETED   00:10:00 billing=8+ \n"
                          "2              bert        gpu  COMPLETED   00:20:00 billing=1+ \n"
                          "1234_567 train_res+        cpu  COMPLETED   00:30:00      cpu=4 \n"
                          "1234_56+      batch             COMPLETED   00:30:00      cpu=4 \n"
                          "4        train_res+        cpu OUT_OF_ME+   00:00:10      cpu=4 \n");
    const json_t *report = compared(LIST("cut.txt"), usual);
    assert_int_equal(count_of(report, "rows"), 4);
    assert_field(row_of(report, "gpu, job 2"), "seconds", 1200, 0);
    assert_unknown(row_of(report, "gpu, job 2"), "chips");
    assert_field(entry_of(report, "rows", "cpu", "train_res+, job 1234"), "seconds", 1800, 0);
    assert_text(entry_of(report, "rows", "cpu", "train_res+, job 4"), "status", "failed");
    write_text("cut.txt", "JobID|JobName|AllocCPUS|State|ExitCode\n1|a|4|COMPLETED|0:0\n");
    assert_refused(LIST("cut.txt"), usual, PACE_ERROR_INPUT, "run sacct -P -o JobID,");
    write_text("cut.txt", "JobID|JobName|Elapsed\n1|a|00:10:00\n");
    assert_refused(LIST("cut.txt"), usual, PACE_ERROR_INPUT, "does not say which runs finished");
}

static void reads_the_exports_of_trackers(void **state) {
    (void)state;
    static const char *const exports[] = {
        "'Name','State','Notes','Tags','Created','Runtime','Hostname','GPU Type','GPU "
        "Count','model',"
        "'epochs','device','output_dir','train/global_step','eval/loss'\n"
        "'r1','finished','-','','2026-05-01T10:00:00.000Z','72','n1','H100','2','bert','3','cuda','"
        "o/1','9','NaN'\n"
        "'r2','finished','-','','2026-05-01T10:00:00.000Z','84','n2','H100','2','bert','3','cuda','"
        "o/2','8','1'\n"
        "'r3','crashed','-','','2026-05-01T10:00:00.000Z','4','n3','T4','1','bert','3','cuda','o/"
        "3','',''\n"
        "'r4','finished','-','','2026-05-01T10:00:00.000Z','9','n4','','','bert','1','cpu','o/"
        "4','3','1'\n",

        "Start Time,Duration,Run ID,Name,Source Type,Source "
        "Name,User,Status,model,epochs,gpu,gpus,units\n"
        "2026-05-01 10:00:00,1.2min,a1,r1,LOCAL,t.py,u,FINISHED,bert,3,H100,2,64\n"
        "2026-05-01 11:00:00,1.4min,a2,r2,LOCAL,t.py,u,FINISHED,bert,3,H100,2,64\n"
        "2026-05-01 12:00:00,,a3,r3,LOCAL,t.py,u,RUNNING,bert,3,T4,1,64\n"
        "2026-05-01 13:00:00,9.0s,a4,r4,LOCAL,t.py,u,FINISHED,bert,1,None,,64\n",

        "run_id,experiment_id,status,start_time,end_time,metrics.tokens,params.model,params.epochs,"
        "params.gpu_type,params.num_gpus,params.seed,tags.mlflow.runName\n"
        "a1,1,FINISHED,2026-05-01 23:59:00.500000+00:00,2026-05-02 "
        "00:00:12.500000+00:00,5,bert,3,H100,2,1,r1\n"
        "a2,1,FINISHED,2026-05-01 10:00:00+00:00,2026-05-01 10:01:24+00:00,6,bert,3,H100,2,2,r2\n"
        "a3,1,KILLED,2026-05-01 10:00:00+00:00,2026-05-01 10:00:04+00:00,,bert,3,T4,1,3,r3\n"
        "a4,1,FINISHED,2026-05-01 10:00:00+00:00,2026-05-01 10:00:09+00:00,7,bert,1,,,4,r4\n",
    };
    for (size_t i = 0; i < PACE_COUNT(exports); i++) {
        write_quoted("export/runs.csv", "%s", exports[i]);
        const json_t *report = compared(LIST("export"), usual);
        require(count_of(report, "rows") == 3, "export %zu", i);
        const json_t *fast = entry_of(report, "rows", "H100", "bert, epochs 3");
        assert_field(fast, "rank", 1, 0);
        assert_field(fast, "seconds", 78, 1e-9);
        assert_field(fast, "chips", 2, 0);
        assert_text(fast, "chip", "H100");
        assert_text(row_of(report, "T4"), "status", "failed");
        assert_field(entry_of(report, "rows", "r4", "bert, epochs 1"), "seconds", 9, 1e-9);
    }
    write_text("runs.csv", "Name,Runtime,Notes,Tags\nr1,300,-,\n");
    assert_refused(LIST("runs.csv"), usual, PACE_ERROR_INPUT, "show the columns State");
}

static void reads_exports_as_people_edit_them(void **state) {
    (void)state;
    static const char *const tables[] = {
        "JOBID|JOBNAME|PARTITION|STATE|ELAPSED\n1|w|good|COMPLETED|10:00\n2|w|bad|FAILED|00:05\n",
        "workload,system,time,exit_code\nw,good,600,0.0\nw,bad,5,1.0\n",
        "workload,system,time,oom\nw,good,600,0\nw,bad,5,1\n",
    };
    for (size_t i = 0; i < PACE_COUNT(tables); i++) {
        write_text("edited.csv", tables[i]);
        const json_t *report = compared(LIST("edited.csv"), usual);
        assert_field(row_of(report, "good"), "seconds", 600, 0);
        assert_text(row_of(report, "bad"), "status", "failed");
    }
    write_text("edited.csv", "mean,stddev,median,user,system,min,max\n7,0,6,5,4,3,9\n");
    assert_refused(LIST("edited.csv"), usual, PACE_ERROR_INPUT, "has no column \"command\"");
    write_text("edited.csv", "JobName|State|Elapsed\nw|COMPLETED|10:00\n");
    assert_refused(LIST("edited.csv"), usual, PACE_ERROR_INPUT, "has no JobID");
    write_text("edited.csv", "Name,State,Runtime\ngood,finished,600\nbad,crashed,5\n");
    assert_text(row_of(compared(LIST("edited.csv"), usual), "bad"), "status", "failed");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_each_run_of_hyperfine),
        cmocka_unit_test(names_systems_after_their_files),
        cmocka_unit_test(reads_a_trainers_state_once),
        cmocka_unit_test(ranks_no_part_of_a_training_against_the_whole),
        cmocka_unit_test(reads_slurms_jobs_without_their_steps),
        cmocka_unit_test(pools_no_jobs_whose_cells_are_cut_short),
        cmocka_unit_test(reads_the_exports_of_trackers),
        cmocka_unit_test(reads_exports_as_people_edit_them),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
