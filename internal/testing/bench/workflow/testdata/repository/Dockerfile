ARG BASE
FROM $BASE
COPY answer /usr/local/bin/
RUN answer >/answer.txt
CMD ["cat", "/answer.txt"]
