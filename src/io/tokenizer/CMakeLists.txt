target_sources(paceline_objects PRIVATE added.c bpe.c character.c charsmap.c config.c folder.c
               forms.c normalizer.c pre_tokenizer.c replace.c scratch.c settings.c subwords.c
               template.c tokenizer.c trie.c unigram.c wordpiece.c)
