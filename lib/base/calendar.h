#ifndef BR_BASE_CALENDAR_H
#define BR_BASE_CALENDAR_H

#include "base/common.h"

/** Whether the Gregorian calendar has this day. Months and days count from 1. */
static inline bool br__calendar_has_day(int year, int month, int day) {
    static const int days_in[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    if (month == 2 && day == 29)
        return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return month >= 1 && month <= 12 && day >= 1 && day <= days_in[month - 1];
}

#endif
