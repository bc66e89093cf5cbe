@NullMarked
package io.dimstream.cli.internal;

import org.jspecify.annotations.NullMarked;
