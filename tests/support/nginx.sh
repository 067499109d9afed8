#!/usr/bin/env bash
# Usage: nginx.sh FOLDER HTTP_PORT HTTPS_PORT [HOSTS]  Serves FOLDER/www in the foreground.
# HTTP is on 127.0.0.1, or on as many loopback addresses from there as HOSTS says.
# HTTPS speaks HTTP/2, under a certificate for 127.0.0.1 that is made now: FOLDER/cert.pem.
# /members wants that certificate from the client as well.
# /results answers a POST with the file of that name.
# Files below /set/ may change while it runs.
# Requests below /logged/ are noted in FOLDER/access.log.
set -euo pipefail

cd "$1"
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 \
    -subj /CN=batchrun-test -addext subjectAltName=IP:127.0.0.1 \
    -keyout key.pem -out cert.pem 2>/dev/null

cat >nginx.conf <<END
daemon off;
master_process off;
pid nginx.pid;
events { worker_connections 4096; }
worker_rlimit_nofile 8192;
http {
    log_format brief '\$server_protocol \$connection \$uri \$http_x_key';
    access_log off;
    client_body_temp_path temp;
    proxy_temp_path temp;
    fastcgi_temp_path temp;
    scgi_temp_path temp;
    uwsgi_temp_path temp;
    sendfile on;
    open_file_cache max=16;
    server {
        $(seq -f "listen 127.0.0.%.0f:$2 backlog=2048;" "${4:-1}")
        listen 127.0.0.1:$3 ssl http2;
        ssl_certificate cert.pem;
        ssl_certificate_key key.pem;
        ssl_client_certificate cert.pem;
        ssl_verify_client optional;
        root www;
        location = /members { if (\$ssl_client_verify != SUCCESS) { return 403; } return 200; }
        location /logged/ { access_log access.log brief; try_files /small =404; }
        location /set/ { open_file_cache off; }
        location /slow/ { alias www/; limit_rate 1k; }
        location = /post { return 200 '{"ok": true}'; }
        location = /results { error_page 405 =200 \$uri; }
        location = /plain { return 302 http://127.0.0.1:$2/logged/plain; }
    }
}
END
PATH=$PATH:/usr/sbin exec nginx -p "$PWD" -c nginx.conf -e error.log
