-- office/search/tokenizer.py has made the terms already. This holds only which messages have each one.
CREATE VIRTUAL TABLE search_index USING fts5(
    terms, tokenize = 'ascii', detail = none, content = '', contentless_delete = 1
);
